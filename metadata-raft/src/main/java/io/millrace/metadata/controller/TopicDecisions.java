package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.MetadataRecord.TopicDeleted;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.AddPartitions;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.DeleteTopic;
import io.millrace.metadata.proto.ReplicaList;
import io.millrace.metadata.proto.StoredTopic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** Creates and deletes topics, and adds partitions. A refusal adds nothing to the draft. */
final class TopicDecisions {
    static final int MAX_PARTITIONS_PER_CALL = 10_000;
    /** Keeps a change to every partition well within one Raft entry. */
    static final int MAX_PARTITIONS_PER_CLUSTER = 200_000;

    private static final int MAX_DEFINITION_BYTES = 32 << 10;

    private TopicDecisions() {}

    static Outcome<StoredTopic> create(MetadataDraft draft, CreateTopic request) {
        ClusterImage image = draft.image();
        StoredTopic wanted = request.getTopic();
        // The caller chooses the high half of the topic id, by which a repeated call recognizes its own topic. The low
        // half depends on the image version, so a call that is repeated after the topic's deletion cannot reuse the id,
        // and with it the old logs.
        UUID proposed = MetadataProtos.uuid(wanted.getId());
        var id = new UUID(proposed.getMostSignificantBits(), proposed.getLeastSignificantBits() ^ image.version());
        Topic existing = image.topic(wanted.getName());
        if (existing != null && existing.id().getMostSignificantBits() == id.getMostSignificantBits()) {
            return Outcome.ok(identify(existing));
        }
        if (existing != null) {
            return Outcome.refused(ErrorCode.TOPIC_ALREADY_EXISTS, "Topic '" + wanted.getName() + "' already exists.");
        }
        // Kafka refuses names that differ only in '.' and '_', since their metrics would collide. Tools rely on that.
        String collision = image.collidingName(wanted.getName());
        if (collision != null) {
            return Outcome.refused(
                    ErrorCode.INVALID_TOPIC_EXCEPTION,
                    "Topic '" + wanted.getName() + "' collides with '" + collision + "': '.' and '_' count as one.");
        }
        if (wanted.getSerializedSize() > MAX_DEFINITION_BYTES) {
            return Outcome.refused(
                    ErrorCode.INVALID_CONFIG, "A topic's configs may take " + MAX_DEFINITION_BYTES + " bytes.");
        }
        List<ReplicaList> assigned = request.getAssignmentsList();
        Outcome<List<List<Integer>>> layout = assigned.isEmpty()
                ? checkCount(image, request.getPartitions())
                        .flatMap(count -> ReplicaPlacer.place(image, count, request.getReplicationFactor()))
                : checkAssignments(image, assigned, assigned.get(0).getBrokerIdsCount());
        return MetadataHeapLimits.checkTopicConfigs(image, Map.of(), wanted.getConfigsMap())
                .and(layout)
                .flatMap(partitions -> checkRoom(image, partitions))
                .map(partitions -> {
                    draft.add(new TopicCreated(id, wanted.getName(), Map.copyOf(wanted.getConfigsMap())));
                    return append(draft, requireNonNull(draft.image().topic(id)), partitions, !assigned.isEmpty(), 0);
                });
    }

    static Outcome<StoredTopic> addPartitions(MetadataDraft draft, AddPartitions request, boolean repeated) {
        ClusterImage image = draft.image();
        Topic topic = image.topic(request.getTopic());
        if (topic == null) {
            return unknownTopic(request.getTopic());
        }
        if (repeated && request.getTotal() == topic.partitionCount()) {
            return Outcome.ok(identify(topic));
        }
        if (request.getTotal() <= topic.partitionCount()) {
            return Outcome.refused(
                    ErrorCode.INVALID_PARTITIONS,
                    "Topic '" + topic.name() + "' already has " + topic.partitionCount() + " partition(s); "
                            + request.getTotal() + " would not be an increase.");
        }
        if (image.links().awaitsPromotion(topic.id())) {
            return LinkedTopic.refusal(topic.name(), "Add partitions");
        }
        LinkedTopic promoted = image.links().topic(topic.id());
        return grow(draft, topic, request, promoted == null ? 0 : promoted.promotionEpoch());
    }

    /** Adds partitions, which begin in this leader epoch. */
    static Outcome<StoredTopic> grow(MetadataDraft draft, Topic topic, AddPartitions request, int leaderEpoch) {
        ClusterImage image = draft.image();
        int added = request.getTotal() - topic.partitionCount();
        if (request.getAssigned() && request.getAssignmentsCount() != added) {
            return badAssignment(
                    added + " partition(s) are to be added, but " + request.getAssignmentsCount() + " are assigned.");
        }
        Outcome<List<List<Integer>>> layout = request.getAssigned()
                ? checkAssignments(image, request.getAssignmentsList(), topic.replicationFactor())
                : checkCount(image, added)
                        .flatMap(count -> ReplicaPlacer.place(image, count, topic.replicationFactor()));
        return layout.flatMap(partitions -> checkRoom(image, partitions))
                .map(partitions -> append(draft, topic, partitions, request.getAssigned(), leaderEpoch));
    }

    static Outcome<StoredTopic> delete(MetadataDraft draft, DeleteTopic request, boolean repeated) {
        Topic topic = request.hasId()
                ? draft.image().topic(MetadataProtos.uuid(request.getId()))
                : draft.image().topic(request.getName());
        if (topic != null) {
            draft.add(new TopicDeleted(topic.id()));
            return Outcome.ok(identify(topic));
        }
        if (repeated && request.hasId()) {
            return Outcome.ok(StoredTopic.newBuilder().setId(request.getId()).build());
        }
        return request.hasId()
                ? Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_ID,
                        "No topic has the id " + Uuids.format(MetadataProtos.uuid(request.getId())) + ".")
                : unknownTopic(request.getName());
    }

    private static StoredTopic append(
            MetadataDraft draft, Topic topic, List<List<Integer>> layout, boolean pinned, int leaderEpoch) {
        int index = topic.partitionCount();
        for (List<Integer> replicas : layout) {
            Partition created = PartitionEdit.create(replicas, pinned, topic.configs(), draft.image());
            draft.put(
                    new PartitionId(topic.id(), index++),
                    leaderEpoch == 0 ? created : created.inLeaderEpoch(leaderEpoch));
        }
        return identify(topic);
    }

    private static Outcome<Integer> checkCount(ClusterImage image, int count) {
        if (count < 1) {
            return Outcome.refused(ErrorCode.INVALID_PARTITIONS, "The number of partitions must be at least 1.");
        }
        if (count > MAX_PARTITIONS_PER_CALL) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "At most " + MAX_PARTITIONS_PER_CALL + " partitions can be added at once.");
        }
        if (image.partitionCount() + count > MAX_PARTITIONS_PER_CLUSTER) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "A cluster holds at most " + MAX_PARTITIONS_PER_CLUSTER + " partitions.");
        }
        return Outcome.ok(count);
    }

    private static Outcome<List<List<Integer>>> checkRoom(ClusterImage image, List<List<Integer>> layout) {
        Map<Integer, Long> addedByBroker =
                layout.stream().flatMap(List::stream).collect(Collectors.groupingBy(id -> id, Collectors.counting()));
        for (RegisteredBroker broker : image.brokers()) {
            int limit = broker.registration().maxReplicas();
            long added = addedByBroker.getOrDefault(broker.id(), 0L);
            if (limit > 0 && added > 0 && image.replicaCount(broker.id()) + added > limit) {
                return Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        "Broker " + broker.id() + " has heap for " + limit + " replicas, and " + added
                                + " more would be too many. Add a broker, or raise -Xmx in KAFKA_HEAP_OPTS.");
            }
        }
        return Outcome.ok(layout);
    }

    private static Outcome<List<List<Integer>>> checkAssignments(
            ClusterImage image, List<ReplicaList> assigned, int factor) {
        List<List<Integer>> layout =
                assigned.stream().map(ReplicaList::getBrokerIdsList).toList();
        for (List<Integer> replicas : layout) {
            if (replicas.isEmpty() || replicas.size() != factor) {
                return badAssignment(
                        "Every partition needs the same number of replicas, at least 1, unlike " + replicas + ".");
            }
            Optional<String> problem = ReplicaPlacer.validateAssignment(replicas, List.of(), image);
            if (problem.isPresent()) {
                return badAssignment(problem.get());
            }
            if (replicas.stream().noneMatch(image::isActive)) {
                return badAssignment("All of the brokers " + replicas + " are fenced.");
            }
        }
        return checkCount(image, layout.size()).map(count -> layout);
    }

    private static StoredTopic identify(Topic topic) {
        return StoredTopic.newBuilder()
                .setId(MetadataProtos.of(topic.id()))
                .setName(topic.name())
                .build();
    }

    private static <T> Outcome<T> badAssignment(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REPLICA_ASSIGNMENT, reason);
    }

    static <T> Outcome<T> unknownTopic(String name) {
        return Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "Topic '" + name + "' does not exist.");
    }
}
