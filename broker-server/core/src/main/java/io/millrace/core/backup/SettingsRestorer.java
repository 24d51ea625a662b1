package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Maps;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.security.AccessStore;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ReplaceConfigs;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Adds a cut's ACLs, users, quotas and configs to the cluster's. What the cluster has set already stays, so that its
 * operator's password goes on working.
 */
final class SettingsRestorer {
    /** They describe the source's own store and listeners. */
    private static final Pattern NOT_RESTORED = Pattern.compile("(backup|remote|listener)\\..*");

    private final BackupContext context;
    private final AccessStore access;

    SettingsRestorer(BackupContext context) {
        this.context = context;
        this.access = new AccessStore(context.controller(), context::image);
    }

    CompletableFuture<Outcome<Done>> restore(ClusterImage cut) {
        AccessImage own = context.image().access();
        List<AccessRecord> lacking = AccessRecord.allOf(cut.access()).stream()
                .filter(record -> !isSet(record, own))
                .toList();
        Iterator<ConfigResource> resources = Stream.concat(
                        Stream.of(ConfigResource.CLUSTER), cut.configuredGroups().stream())
                .iterator();
        return context.then(
                context.inTurn(resources, resource -> merge(resource, cut.configs(resource))),
                done -> access.commit(lacking, 0));
    }

    private static boolean isSet(AccessRecord record, AccessImage own) {
        if (record instanceof AccessRecord.CredentialChanged credential) {
            return own.credentials().containsKey(credential.user());
        }
        return record instanceof AccessRecord.QuotaChanged quota && own.quota(quota.entity(), quota.kind()) != 0;
    }

    private CompletableFuture<Outcome<Done>> merge(ConfigResource resource, Map<String, String> restored) {
        Map<String, String> own = context.image().configs(resource);
        var wanted = new TreeMap<>(
                Maps.filterKeys(restored, key -> !NOT_RESTORED.matcher(key).matches()));
        wanted.putAll(own);
        if (wanted.equals(own)) {
            return completedFuture(Done.OK);
        }
        var replace = ReplaceConfigs.newBuilder()
                .setResource(MetadataProtos.of(resource))
                .putAllExpected(own)
                .putAllWanted(wanted);
        return context.then(
                context.controller().call(Call.newBuilder().setReplaceConfigs(replace), 0),
                reply -> reply.getOvertaken() ? merge(resource, restored) : completedFuture(Done.OK));
    }
}
