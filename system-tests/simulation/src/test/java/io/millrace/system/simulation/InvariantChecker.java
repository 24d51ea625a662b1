package io.millrace.system.simulation;

import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs each partition's {@link LogInvariants} after every task of a broker and every commit of metadata. */
final class InvariantChecker {
    /** More than any history has. The fuzzer adds thousands, too many to look at after each task. */
    private static final int WATCHED_PARTITIONS_PER_TOPIC = 8;

    final StoreInvariants store;

    private final SimCluster cluster;
    private final Map<PartitionId, LogInvariants> rules = new HashMap<>();
    private final List<LogInvariants> live = new ArrayList<>();
    private final Map<SimBroker, SimProcess> processes = new HashMap<>();

    private int featureLevel;

    InvariantChecker(SimCluster cluster) {
        this.cluster = cluster;
        this.store = new StoreInvariants(cluster);
    }

    /**
     * The highest high watermark that the partition has had. It is unbounded for a deleted partition, which is not
     * tracked.
     */
    long committedEnd(PartitionId id) {
        LogInvariants watched = rules.get(id);
        return watched.isDeleted() ? Long.MAX_VALUE : watched.committedEnd();
    }

    int uncleanRecoveryEpoch(PartitionId id) {
        return rules.get(id).uncleanRecoveryEpoch();
    }

    void onCommit() {
        ClusterImage image = cluster.quorum.image();
        checkFeatureLevel(image);
        store.onCommit(image);
        for (Topic topic : image.topics()) {
            if (topic.name().equals(SimSingleReplicaTopic.TOPIC) || topic.name().equals(SimLinkedTopic.TOPIC)) {
                continue; // It loses committed records, and checks its own invariants.
            }
            for (int index = 0; index < Math.min(topic.partitionCount(), WATCHED_PARTITIONS_PER_TOPIC); index++) {
                rules.computeIfAbsent(new PartitionId(topic.id(), index), id -> {
                    var added = new LogInvariants(cluster, new TopicPartition(topic.name(), id.index()), id.topicId());
                    live.add(added);
                    return added;
                });
            }
        }
        live.removeIf(each -> !each.onCommit(image));
    }

    private void checkFeatureLevel(ClusterImage image) {
        FinalizedFeatures features = image.features();
        cluster.time.require(features.level() >= featureLevel, () -> "the feature level fell");
        featureLevel = features.level();
        if (featureLevel == FeatureLevel.V1) {
            cluster.time.require(features.lowered().isEmpty(), () -> "a feature was stored at level 1");
            return;
        }
        for (RegisteredBroker broker : image.brokers()) {
            cluster.time.require(
                    !cluster.broker(broker.id()).oldRelease.wasRunBy(broker),
                    () -> "broker " + broker.id() + " is registered with the old release at level " + featureLevel);
        }
    }

    void afterTask(SimBroker broker) {
        if (processes.put(broker, broker.process()) != broker.process()) {
            live.forEach(each -> each.forget(broker));
        }
        for (LogInvariants each : live) {
            each.afterTask(broker);
        }
        store.afterTask(broker);
    }
}
