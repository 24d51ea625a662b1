package io.millrace.core.security;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.settings.types.NetworkTypes;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.net.HostLookups;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists and changes client quotas (KIP-546). */
public final class QuotaAdmin {
    /** Without a value, the quota is removed. */
    public record Edit(String key, @Nullable Double value) {}

    private final AccessStore changes;
    private final Executor io;

    QuotaAdmin(AccessStore changes, Executor io) {
        this.io = io;
        this.changes = changes;
    }

    public Outcome<Map<QuotaEntity, Map<QuotaKind, Double>>> list(Permissions permissions) {
        return permissions
                .toDescribeClusterConfigs()
                .map(allowed -> Collections.unmodifiableMap(changes.known().quotas()));
    }

    /** Makes all of the edits, or none. */
    public CompletableFuture<Outcome<Done>> alter(
            Permissions permissions,
            Outcome<QuotaEntity> entity,
            List<Edit> edits,
            boolean validateOnly,
            int timeoutMs) {
        Outcome<List<AccessRecord>> records =
                permissions.toAlterClusterConfigs().and(entity).flatMap(named -> recordsFor(named, edits));
        return AccessAudit.ofQuota(permissions, entity, edits)
                .unless(validateOnly)
                .record(records.then(() -> checkHost(entity.value(), edits))
                        .thenCompose(valid -> valid.then(
                                () -> changes.commit(validateOnly ? List.of() : records.value(), timeoutMs))));
    }

    private Outcome<List<AccessRecord>> recordsFor(QuotaEntity entity, List<Edit> edits) {
        String problem = problemOf(entity);
        if (problem != null) {
            return invalid(problem);
        }
        Outcome<Done> gate = FeatureGate.OTHER_QUOTAS.check(changes.features());
        var named = EnumSet.noneOf(QuotaKind.class);
        var records = new ArrayList<AccessRecord>();
        for (Edit edit : edits) {
            QuotaKind kind = QuotaKind.withKey(edit.key());
            Double value = edit.value();
            if (kind == null || !kindsOf(entity).contains(kind)) {
                return invalid("The quotas of this entity are "
                        + kindsOf(entity).stream().map(QuotaKind::key).collect(Collectors.joining(", "))
                        + "; there is no " + Text.quote(edit.key()) + ".");
            }
            if (value != null && !isValid(kind, value)) {
                return invalid(
                        kind.key() + " must be " + (kind.isWhole() ? "a whole number, at least 1" : "a number above 0")
                                + ", not " + value + ".");
            }
            if (!named.add(kind)) {
                return invalid(kind.key() + " is named more than once.");
            }
            // Behind a closed gate no such quota exists, so its removal succeeds without a record.
            if (kind.isByteRate() || gate.isOk()) {
                records.add(new AccessRecord.QuotaChanged(entity, kind, value == null ? 0 : value));
            } else if (value != null) {
                return gate.refusal();
            }
        }
        return Outcome.ok(records);
    }

    private static @Nullable String problemOf(QuotaEntity entity) {
        if (entity.ip().isPresent()
                == (entity.user().isPresent() || entity.clientId().isPresent())) {
            return "A quota is for a user, a client id or both, or else for an IP address.";
        }
        String host = entity.ip().name();
        if (host != null && !NetworkTypes.isHost(host)) {
            return Text.quote(host) + " is not an IP address or a host name.";
        }
        // A client that gives no id has the empty one.
        String clientId = entity.clientId().name();
        return AccessStore.fits(entity.user().name()) && (AccessStore.fits(clientId) || "".equals(clientId))
                ? null
                : "A quota's names have from 1 to " + AccessStore.MAX_NAME_BYTES + " bytes.";
    }

    /** As in Kafka, a quota is set only for a host name that resolves. Each broker then resolves it for itself. */
    private CompletableFuture<Outcome<Done>> checkHost(QuotaEntity entity, List<Edit> edits) {
        String host = entity.ip().name();
        if (host == null || edits.stream().allMatch(edit -> edit.value() == null)) {
            return CompletableFuture.completedFuture(Done.OK);
        }
        return HostLookups.resolve(host, 0, io)
                .handle((found, failure) -> failure == null
                        ? Done.OK
                        : invalid(Text.quote(host) + " is not an IP address or a host name that resolves."));
    }

    private static Set<QuotaKind> kindsOf(QuotaEntity entity) {
        EnumSet<QuotaKind> ofIp = EnumSet.of(QuotaKind.CONNECTION_CREATION);
        return entity.ip().isPresent() ? ofIp : EnumSet.complementOf(ofIp);
    }

    private static boolean isValid(QuotaKind kind, double value) {
        return value > 0 && value <= Long.MAX_VALUE && (!kind.isWhole() || value == Math.rint(value));
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
