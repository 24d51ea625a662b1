package io.millrace.core.admin;

import static java.util.Map.entry;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.security.ListenerTls;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.ConfigScope;
import io.millrace.core.settings.ListenerKeys;
import io.millrace.core.settings.LogDirSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.ShareConfig;
import io.millrace.core.settings.TieringConfig;
import io.millrace.core.settings.TopicConfig;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.CatchUp;
import io.millrace.metadata.proto.ReplaceConfigs;
import io.millrace.runtime.Loop;
import io.millrace.security.SecurityProtocol;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes and changes the configs of topics, brokers and groups. A change is atomic, and is in effect on this broker
 * by the time that its future completes.
 */
public final class ConfigAdmin {
    private static final int MAX_GROUP_ID_CHARS = 1000;

    private final Supplier<NodeConfig> node;
    private final Supplier<ClusterImage> image;
    private final TopicDefaults defaults;
    private final ControllerClient controller;
    private final Loop clock;
    private final Executor io;

    /**
     * A change to one resource's configs. With {@code replace}, as in AlterConfigs, every config not named is deleted.
     */
    public record Alteration(ConfigResource resource, List<ConfigEdit> edits, boolean replace, boolean validateOnly) {}

    public ConfigAdmin(
            Supplier<NodeConfig> node,
            Supplier<ClusterImage> image,
            TopicDefaults defaults,
            ControllerClient controller,
            Loop clock,
            Executor io) {
        this.defaults = defaults;
        this.io = io;
        this.node = node;
        this.image = image;
        this.controller = controller;
        this.clock = clock;
    }

    /** The named settings, or all of them if none is named. Names that the resource does not have are left out. */
    public Outcome<List<ConfigEntry>> describe(
            Permissions permissions, ConfigResource resource, Collection<String> names) {

        return permissions
                .toDescribeConfigs(resource)
                .and(checkName(resource))
                .flatMap(named -> ownConfigs(resource))
                .map(own -> ConfigEntry.named(entriesOf(resource, own), names));
    }

    /** The resources of these types that the caller may see, in the order of the types. */
    public Outcome<List<ConfigResource>> list(Permissions permissions, List<ConfigResource.Type> types) {
        return permissions
                .toDescribeClusterConfigs()
                .map(allowed -> types.stream()
                        .flatMap(type -> resourcesOf(type).stream())
                        .filter(permissions::sees)
                        .toList());
    }

    /** The groups that have configs and that the caller may see. It needs no permission on the cluster. */
    public List<ConfigResource> listGroups(Permissions permissions) {
        return resourcesOf(ConfigResource.Type.GROUP).stream()
                .filter(permissions::sees)
                .toList();
    }

    /** Every topic, every live broker, or every group that has configs. */
    private List<ConfigResource> resourcesOf(ConfigResource.Type type) {
        ClusterImage now = image.get();
        return switch (type) {
            case TOPIC ->
                now.topics().stream()
                        .map(topic -> ConfigResource.topic(topic.name()))
                        .toList();
            case BROKER ->
                now.brokers().stream()
                        .filter(broker -> broker.isActive())
                        .map(broker -> ConfigResource.broker(broker.id()))
                        .toList();
            case GROUP -> List.copyOf(now.configuredGroups());
        };
    }

    /** Gives the dynamic configs that the resource has after the change. */
    public CompletableFuture<Outcome<Map<String, String>>> alter(
            Permissions permissions, Alteration alteration, int timeoutMs) {
        ConfigResource resource = alteration.resource();
        AuditEvent event = resource.equals(ConfigResource.CLUSTER)
                ? permissions.auditOnCluster("AlterConfigs")
                : permissions.audit("AlterConfigs", resource.type().name().toLowerCase(Locale.ROOT), resource.name());
        return event.with(line -> line.add("replace", alteration.replace()))
                .with(ConfigAudit.of(resource.type(), alteration.edits()))
                .unless(alteration.validateOnly())
                .record(checkAndAlter(permissions, alteration, timeoutMs));
    }

    private CompletableFuture<Outcome<Map<String, String>>> checkAndAlter(
            Permissions permissions, Alteration alteration, int timeoutMs) {
        ConfigResource resource = alteration.resource();
        Outcome<ConfigResource> named = resource.equals(ConfigResource.topic(""))
                ? Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "Name a topic; the defaults for topics are broker configs.")
                : checkName(resource);
        Outcome<ConfigResource> allowed = permissions.toAlterConfigs(resource).and(named);
        if (!allowed.isOk()) {
            return completedFuture(allowed.refusal());
        }
        var attempts = new Attempts(alteration, clock.nowMs() + ControllerClient.timeoutOrDefault(timeoutMs));
        // The client may just have created or altered the resource through another broker.
        attempts.send(Call.newBuilder().setCatchUp(CatchUp.getDefaultInstance()), response -> attempts.attempt());
        return attempts.result;
    }

    private List<ConfigEntry> entriesOf(ConfigResource resource, Map<String, String> own) {
        Topic topic = resource.type() == ConfigResource.Type.TOPIC ? image.get().topic(resource.name()) : null;
        if (topic != null) {
            return node.get().topicConfig(own).effectiveFor(topic).entries();
        }
        Map<String, Object> effective = resource.type() == ConfigResource.Type.BROKER ? defaults.byKey() : Map.of();
        return ConfigScope.of(resource, node.get()).describe(own).stream()
                .map(entry -> effective.containsKey(entry.name())
                        ? entry.withDefault(String.valueOf(effective.get(entry.name())))
                        : entry)
                .toList();
    }

    private Outcome<ConfigResource> checkName(ConfigResource resource) {
        int nodeId = node.get().nodeId();
        return switch (resource.type()) {
            case TOPIC -> TopicNames.check(resource.name()).map(name -> resource);
            // Only a broker itself knows its properties file, so it describes and validates no other broker's configs.
            case BROKER ->
                resource.equals(ConfigResource.CLUSTER) || resource.equals(ConfigResource.broker(nodeId))
                        ? Outcome.ok(resource)
                        : Outcome.refused(
                                ErrorCode.INVALID_REQUEST,
                                "This is broker " + nodeId + ". Name it, or no broker for the cluster's defaults.");
            case GROUP ->
                resource.name().isEmpty() || resource.name().length() > MAX_GROUP_ID_CHARS
                        ? Outcome.refused(
                                ErrorCode.INVALID_REQUEST,
                                "Configs need a group id of 1 to " + MAX_GROUP_ID_CHARS + " characters.")
                        : Outcome.ok(resource);
        };
    }

    private Outcome<Map<String, String>> ownConfigs(ConfigResource resource) {
        ClusterImage now = image.get();
        return resource.type() == ConfigResource.Type.TOPIC && now.topic(resource.name()) == null
                ? Refusals.unknownTopic(resource.name())
                : Outcome.ok(now.configs(resource));
    }

    /** The checked result of a change. A broker's own configs are edited in clear, and stored with encrypted passwords. */
    private Outcome<Map<String, String>> toStore(Alteration alteration, Map<String, String> stored) {
        ConfigResource resource = alteration.resource();
        NodeConfig config = node.get();
        boolean isOwn = resource.equals(ConfigResource.broker(config.nodeId()));
        Map<String, String> own = isOwn ? config.passwords().decrypt(stored) : stored;
        ConfigScope scope = ConfigScope.of(resource, config);
        return (alteration.replace() ? scope.replace(own, alteration.edits()) : scope.edit(own, alteration.edits()))
                .flatMap(edited -> checkTopic(resource, own, edited)
                        .and(resource.type() == ConfigResource.Type.GROUP ? checkGroup(edited) : Done.OK)
                        .and(checkListeners(resource, own, edited))
                        .and(LogDirSettings.checkChange(config, resource, own, edited))
                        .flatMap(usable -> isOwn && !alteration.validateOnly()
                                ? config.passwords()
                                        .encrypt(edited, stored, image.get().features())
                                : Outcome.ok(edited)));
    }

    private Outcome<Done> checkTopic(ConfigResource resource, Map<String, String> own, Map<String, String> edited) {
        return resource.type() == ConfigResource.Type.TOPIC
                ? TopicConfig.checkLevel(edited, image.get().features())
                        .and(TieringConfig.checkChange(node.get(), image.get().features(), own, edited))
                : Done.OK;
    }

    private Outcome<Done> checkGroup(Map<String, String> edited) {
        String deadLetterTopic = node.get().shareConfig(edited).deadLetterTopic();
        Outcome<?> named = deadLetterTopic.isEmpty() ? Done.OK : TopicNames.check(deadLetterTopic);
        return named.isOk()
                ? ShareConfig.checkLevel(edited, image.get().features())
                : Outcome.refused(ErrorCode.INVALID_CONFIG, "errors.deadletterqueue.topic.name: " + named.message());
    }

    private Outcome<Done> checkListeners(ConfigResource resource, Map<String, String> own, Map<String, String> edited) {
        NodeConfig before = node.get();
        return Stream.concat(own.keySet().stream(), edited.keySet().stream())
                .filter(key -> resource.type() == ConfigResource.Type.BROKER && !ListenerKeys.isConnectionLimit(key))
                .filter(key -> !Objects.equals(own.get(key), edited.get(key)))
                .flatMap(key -> Stream.ofNullable(ListenerKeys.listenerOf(key))
                        // The configs of a listener that has been removed can still be deleted.
                        .filter(name -> edited.containsKey(key)
                                || before.protocols()
                                        .getOrDefault(name, SecurityProtocol.PLAINTEXT)
                                        .hasTls()))
                .distinct()
                .map(name -> ListenerTls.checkChange(before, before.withBrokerConfigs(edited), name))
                .reduce(Done.OK, Outcome::and);
    }

    /**
     * A compare-and-set of a resource's configs: computed on this broker's image, and retried if another change wins.
     */
    private final class Attempts {
        final CompletableFuture<Outcome<Map<String, String>>> result = new CompletableFuture<>();
        private final Alteration alteration;
        private final long deadlineMs;

        Attempts(Alteration alteration, long deadlineMs) {
            this.alteration = alteration;
            this.deadlineMs = deadlineMs;
        }

        void attempt() {
            if (alteration.resource().equals(ConfigResource.broker(node.get().nodeId()))) {
                // Validating a broker's configs may read key stores, which blocks.
                CompletableFuture.runAsync(this::attemptNow, io).exceptionally(this::fail);
            } else {
                attemptNow();
            }
        }

        private void attemptNow() {
            ConfigResource resource = alteration.resource();
            Outcome<Map<String, String>> current = ownConfigs(resource);
            Outcome<Map<String, String>> wanted = current.flatMap(stored -> toStore(alteration, stored));
            if (!wanted.isOk()) {
                result.complete(wanted);
                return;
            }
            var request = ReplaceConfigs.newBuilder()
                    .setResource(MetadataProtos.of(resource))
                    .putAllExpected(current.value())
                    .putAllWanted(wanted.value());
            send(Call.newBuilder().setReplaceConfigs(request).setValidateOnly(alteration.validateOnly()), response -> {
                if (response.getOvertaken()) {
                    attempt();
                } else {
                    result.complete(wanted);
                }
            });
        }

        void send(Call.Builder call, Consumer<CallReply> next) {
            long remainingMs = deadlineMs - clock.nowMs();
            if (remainingMs <= 0) {
                result.complete(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The configs were not changed in time."));
                return;
            }
            controller
                    .call(call, remainingMs)
                    .thenAccept(response -> {
                        if (response.isOk()) {
                            next.accept(response.value());
                        } else {
                            result.complete(response.refusal());
                        }
                    })
                    .exceptionally(this::fail);
        }

        private @Nullable Void fail(Throwable bug) {
            result.completeExceptionally(bug);
            return null;
        }
    }
}
