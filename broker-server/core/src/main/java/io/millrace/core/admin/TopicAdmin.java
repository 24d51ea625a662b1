package io.millrace.core.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.RequestQuotas;
import io.millrace.core.security.TopicAction;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TieringConfig;
import io.millrace.core.settings.TopicConfig;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.AddPartitions;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.DeleteTopic;
import io.millrace.metadata.proto.ReplicaList;
import io.millrace.metadata.proto.StoredTopic;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates, grows and deletes topics through the controller. When a future completes, the image shows the change. */
public final class TopicAdmin {

    private final Supplier<NodeConfig> config;
    private final TopicDefaults defaults;
    private final ControllerClient controller;
    private final Supplier<ClusterImage> image;
    private final Supplier<UUID> newIds;
    private final RequestQuotas quotas;
    private final boolean hasStrictQuota;
    /** Bounded by the controller link's limit on pending calls. */
    private final Map<String, CompletableFuture<Outcome<Topic>>> creationsInFlight;

    public TopicAdmin(
            Supplier<NodeConfig> config,
            TopicDefaults defaults,
            ControllerClient controller,
            Supplier<ClusterImage> image,
            Supplier<UUID> newIds,
            RequestQuotas quotas) {
        this.defaults = defaults;
        this.newIds = newIds;
        this.config = config;
        this.controller = controller;
        this.image = image;
        this.quotas = quotas;
        this.hasStrictQuota = true;
        this.creationsInFlight = new ConcurrentHashMap<>();
    }

    private TopicAdmin(TopicAdmin strict) {
        this.defaults = strict.defaults;
        this.newIds = strict.newIds;
        this.config = strict.config;
        this.controller = strict.controller;
        this.image = strict.image;
        this.quotas = strict.quotas;
        this.hasStrictQuota = false;
        this.creationsInFlight = strict.creationsInFlight;
    }

    /** For a client from before KIP-599: over its {@code controller_mutation_rate}, it is throttled but not refused. */
    public TopicAdmin withPermissiveQuota() {
        return new TopicAdmin(this);
    }

    /** How long the caller must wait after changes with these results. A strict quota throttles only when it refuses. */
    public int throttleMs(Permissions permissions, Set<ErrorCode> results) {
        return hasStrictQuota && !results.contains(ErrorCode.THROTTLING_QUOTA_EXCEEDED)
                ? 0
                : quotas.mutationThrottleMs(permissions);
    }

    public CompletableFuture<Outcome<CreatedTopic>> create(
            Permissions permissions, TopicSpec wanted, boolean validateOnly, int timeoutMs) {
        return create(permissions, wanted, Done.OK, validateOnly, timeoutMs);
    }

    /** The same, with a front end's own check of the request. A denial takes precedence over {@code wellFormed}. */
    public CompletableFuture<Outcome<CreatedTopic>> create(
            Permissions permissions, TopicSpec wanted, Outcome<Done> wellFormed, boolean validateOnly, int timeoutMs) {
        String name = wanted.name();
        return audited(
                        permissions.audit("CreateTopic", "topic", name).unless(validateOnly),
                        wanted,
                        permissions
                                .toCreateTopic(name)
                                .and(wellFormed)
                                .then(() -> TopicNames.isReserved(name)
                                        ? reserved(name)
                                        : quotas.mutate(
                                                permissions,
                                                validateOnly ? 0 : partitionsToCreate(wanted),
                                                hasStrictQuota,
                                                () -> createAny(wanted, validateOnly, timeoutMs))))
                .thenApply(outcome -> outcome.map(created ->
                        permissions.maySeeConfigsOf(ConfigResource.topic(name)) ? created : created.withoutConfig()));
    }

    private static CompletableFuture<Outcome<CreatedTopic>> audited(
            AuditEvent event, TopicSpec wanted, CompletableFuture<Outcome<CreatedTopic>> result) {
        return event.record(
                result,
                created -> event.with(line -> line.add("topic_id", Uuids.format(created.id()))
                                .add("partition_count", created.partitions())
                                .add("replication_factor", created.replicationFactor()))
                        .with(ConfigAudit.of(ConfigResource.Type.TOPIC, wanted.configs()))
                        .record(ErrorCode.NONE));
    }

    private CompletableFuture<Outcome<CreatedTopic>> createAny(TopicSpec wanted, boolean validateOnly, int timeoutMs) {
        return wanted.assignments().isEmpty() && wanted.replicationFactor() == TopicSpec.DEFAULT
                ? defaults.awaitBrokers().thenCompose(enough -> createNow(wanted, validateOnly, timeoutMs))
                : createNow(wanted, validateOnly, timeoutMs);
    }

    private CompletableFuture<Outcome<CreatedTopic>> createNow(TopicSpec wanted, boolean validateOnly, int timeoutMs) {
        Outcome<CreateTopic> checked = TopicNames.check(wanted.name())
                .flatMap(name -> toRequest(wanted))
                .flatMap(request -> TopicConfig.checkLevel(
                                request.getTopic().getConfigsMap(), image.get().features())
                        .and(TieringConfig.checkChange(
                                config.get(),
                                image.get().features(),
                                Map.of(),
                                request.getTopic().getConfigsMap()))
                        .map(allowed -> request));
        if (!checked.isOk()) {
            return CompletableFuture.completedFuture(checked.refusal());
        }
        CreateTopic request = checked.value();
        return controller.call(
                Call.newBuilder().setCreateTopic(request).setValidateOnly(validateOnly),
                timeoutMs,
                response -> new CreatedTopic(
                        MetadataProtos.uuid(response.getTopic().getId()),
                        request.getPartitions(),
                        request.getReplicationFactor(),
                        config.get()
                                .topicConfig(request.getTopic().getConfigsMap())
                                .withMinIsr(defaults.minIsr(request.getReplicationFactor()))));
    }

    /** The topic, which is created with the defaults if it is missing and {@code auto.create.topics.enable} allows. */
    public CompletableFuture<Outcome<Topic>> createOnDemand(String name, Permissions permissions) {
        Outcome<Topic> known = TopicNames.check(name).flatMap(this::lookUp);
        if (known.error() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                || !config.get().get(BrokerSettings.AUTO_CREATE_TOPICS_ENABLE)
                || TopicNames.isReserved(name)) {
            return CompletableFuture.completedFuture(known);
        }
        return permissions
                .toCreateTopic(name)
                .then(() -> {
                    TopicSpec wanted = TopicSpec.withDefaults(name);
                    int partitions = creationsInFlight.containsKey(name) ? 0 : partitionsToCreate(wanted);
                    return quotas.mutate(permissions, partitions, true, () -> createOnce(wanted, permissions.source()));
                })
                // Producers and consumers do not expect the quota's error here, and retry this one.
                .thenApply(created -> created.error() == ErrorCode.THROTTLING_QUOTA_EXCEEDED
                        ? Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, created.message())
                        : created);
    }

    /** For {@code errors.deadletterqueue.auto.create.topics.enable}. No principal asks for it. */
    public CompletableFuture<Outcome<Topic>> createForDeadLetters(String name) {
        return createOnce(
                new TopicSpec(
                        name,
                        TopicSpec.DEFAULT,
                        TopicSpec.DEFAULT,
                        List.of(),
                        Map.of("errors.deadletterqueue.group.enable", "true")),
                RequestSource.INTERNAL);
    }

    /**
     * Concurrent callers share one request to the controller. It succeeds too if another broker created the topic
     * first.
     */
    CompletableFuture<Outcome<Topic>> createOnce(TopicSpec wanted, RequestSource source) {
        String name = wanted.name();
        var result = new CompletableFuture<Outcome<Topic>>();
        var inFlight = creationsInFlight.putIfAbsent(name, result);
        if (inFlight != null) {
            return inFlight.copy();
        }
        AuditEvent event =
                new AuditEvent(source, "CreateTopic", "topic", name).with(line -> line.add("automatic", true));
        audited(event, wanted, createAny(wanted, false, ControllerClient.DEFAULT_TIMEOUT_MS))
                .thenAccept(created -> {
                    creationsInFlight.remove(name);
                    result.complete(
                            created.isOk() || created.error() == ErrorCode.TOPIC_ALREADY_EXISTS
                                    ? lookUp(name)
                                    : created.refusal());
                });
        return result.copy();
    }

    /** Raises the number of partitions to {@code total}. Assignments, if given, cover the added ones. */
    public CompletableFuture<Outcome<Integer>> addPartitions(
            Permissions permissions,
            String name,
            int total,
            @Nullable List<List<Integer>> assignments,
            boolean validateOnly,
            int timeoutMs) {
        return permissions
                .audit("AddPartitions", "topic", name)
                .with(line -> line.add("partition_count", total))
                .unless(validateOnly)
                .record(permissions
                        .onTopic(TopicAction.ADD_PARTITIONS, name)
                        .then(() -> quotas.mutate(
                                permissions,
                                validateOnly ? 0 : partitionsToAdd(name, total),
                                hasStrictQuota,
                                () -> addPartitions(name, total, assignments, validateOnly, timeoutMs))));
    }

    private CompletableFuture<Outcome<Integer>> addPartitions(
            String name, int total, @Nullable List<List<Integer>> assignments, boolean validateOnly, int timeoutMs) {
        if (!TopicNames.check(name).isOk()) {
            return CompletableFuture.completedFuture(Refusals.unknownTopic(name));
        }
        if (TopicNames.isInternal(name)) {
            return reserved(
                    name); // Groups and transactional ids would hash to partitions that do not hold their state.
        }
        var request = AddPartitions.newBuilder().setTopic(name).setTotal(total);
        if (assignments != null) {
            request.setAssigned(true).addAllAssignments(toLists(assignments));
        }
        return controller.call(
                Call.newBuilder().setAddPartitions(request).setValidateOnly(validateOnly),
                timeoutMs,
                response -> total);
    }

    public CompletableFuture<Outcome<DeletedTopic>> delete(Permissions permissions, String name, int timeoutMs) {
        return audited(
                permissions,
                name,
                permissions
                        .toDeleteTopic(name)
                        .then(() -> quotas.mutate(
                                permissions,
                                partitionsOf(image.get().topic(name)),
                                hasStrictQuota,
                                () -> deleteByName(name, timeoutMs))));
    }

    public CompletableFuture<Outcome<DeletedTopic>> delete(Permissions permissions, UUID id, int timeoutMs) {
        Topic known = image.get().topic(id);
        return audited(
                permissions,
                known == null ? Uuids.format(id) : known.name(),
                permissions
                        .toDeleteTopic(id, image.get())
                        .then(() -> quotas.mutate(
                                permissions, partitionsOf(known), hasStrictQuota, () -> deleteById(id, timeoutMs))));
    }

    private static CompletableFuture<Outcome<DeletedTopic>> audited(
            Permissions permissions, String name, CompletableFuture<Outcome<DeletedTopic>> result) {
        AuditEvent event = permissions.audit("DeleteTopic", "topic", name);
        return event.record(
                result,
                deleted -> event.named(deleted.name().isEmpty() ? name : deleted.name())
                        .with(line -> line.add("topic_id", Uuids.format(deleted.id())))
                        .record(ErrorCode.NONE));
    }

    /** Asks for the topic id first: a delete by name that is retried after a lost response could hit a newer topic. */
    private CompletableFuture<Outcome<DeletedTopic>> deleteByName(String name, int timeoutMs) {
        if (!TopicNames.check(name).isOk()) {
            return CompletableFuture.completedFuture(Refusals.unknownTopic(name));
        }
        return delete(DeleteTopic.newBuilder().setName(name), true, timeoutMs)
                .thenCompose(found -> found.isOk()
                        ? deleteById(found.value().id(), timeoutMs)
                                .thenApply(deleted -> deleted.error() == ErrorCode.UNKNOWN_TOPIC_ID
                                        ? Refusals.unknownTopic(name)
                                        : deleted.map(done -> found.value()))
                        : CompletableFuture.completedFuture(found));
    }

    private CompletableFuture<Outcome<DeletedTopic>> deleteById(UUID id, int timeoutMs) {
        return delete(DeleteTopic.newBuilder().setId(MetadataProtos.of(id)), false, timeoutMs);
    }

    private CompletableFuture<Outcome<DeletedTopic>> delete(
            DeleteTopic.Builder request, boolean validateOnly, int timeoutMs) {
        Topic topic = request.hasId()
                ? image.get().topic(MetadataProtos.uuid(request.getId()))
                : image.get().topic(request.getName());
        if (topic != null && TopicNames.isInternal(topic.name())) {
            return reserved(topic.name());
        }
        if (!defaults.isDeletionEnabled()) {
            return CompletableFuture.completedFuture(
                    Outcome.refused(ErrorCode.TOPIC_DELETION_DISABLED, "delete.topic.enable is false."));
        }
        return controller.call(
                Call.newBuilder().setDeleteTopic(request).setValidateOnly(validateOnly),
                timeoutMs,
                response -> new DeletedTopic(
                        MetadataProtos.uuid(response.getTopic().getId()),
                        response.getTopic().getName()));
    }

    private int partitionsToCreate(TopicSpec wanted) {
        if (image.get().topic(wanted.name()) != null) {
            return 0;
        }
        return wanted.assignments().isEmpty()
                ? orDefault(wanted.partitions(), defaults.partitions())
                : wanted.assignments().size();
    }

    private int partitionsToAdd(String name, int total) {
        int present = partitionsOf(image.get().topic(name));
        return present == 0 || total < present ? 0 : total - present;
    }

    private static int partitionsOf(@Nullable Topic topic) {
        return topic == null ? 0 : topic.partitions().size();
    }

    private Outcome<Topic> lookUp(String name) {
        Topic topic = image.get().topic(name);
        return topic == null ? Refusals.unknownTopic(name) : Outcome.ok(topic);
    }

    private Outcome<CreateTopic> toRequest(TopicSpec wanted) {

        var request = CreateTopic.newBuilder();
        try {
            Map<String, String> configs = TopicConfig.validate(wanted.configs());
            config.get().topicConfig(configs).checkConsistent();
            request.setTopic(StoredTopic.newBuilder()
                    .setId(MetadataProtos.of(newIds.get()))
                    .setName(wanted.name())
                    .putAllConfigs(configs));
        } catch (InvalidSettingException e) {
            return Outcome.refused(ErrorCode.INVALID_CONFIG, String.valueOf(e.getMessage()));
        }
        if (wanted.assignments().isEmpty()) {
            request.setPartitions(orDefault(wanted.partitions(), defaults.partitions()))
                    .setReplicationFactor(orDefault(wanted.replicationFactor(), defaults.replicationFactor()));
        } else if (wanted.partitions() == TopicSpec.DEFAULT && wanted.replicationFactor() == TopicSpec.DEFAULT) {
            request.setPartitions(wanted.assignments().size())
                    .setReplicationFactor(wanted.assignments().get(0).size())
                    .addAllAssignments(toLists(wanted.assignments()));
        } else {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Give either assignments, or a number of partitions and a replication factor.");
        }
        return Outcome.ok(request.build());
    }

    private static int orDefault(int given, int fallback) {
        return given == TopicSpec.DEFAULT ? fallback : given;
    }

    private static List<ReplicaList> toLists(List<List<Integer>> assignments) {
        return assignments.stream()
                .map(ids -> ReplicaList.newBuilder().addAllBrokerIds(ids).build())
                .toList();
    }

    private static <T> CompletableFuture<Outcome<T>> reserved(String name) {
        return CompletableFuture.completedFuture(Outcome.refused(
                ErrorCode.INVALID_REQUEST, "The topic " + name + " is kept for the cluster's own use."));
    }
}
