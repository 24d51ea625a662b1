package io.millrace.core.share;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Shard;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The share-partitions that are loaded on one shard. Use it only there. */
final class ShardShares {
    private final ShareContext context;
    private final Shard shard;
    private final Map<String, Map<PartitionId, SharePartition>> byGroup = new LinkedHashMap<>();

    ShardShares(ShareContext context, Shard shard) {
        this.context = context;
        this.shard = shard;
    }

    /** Any thread may ask. */
    Loop loop() {
        return shard.loop();
    }

    /** Begins to load the share-partition if need be. */
    Outcome<SharePartition> open(String groupId, Topic topic, int index) {
        if (shard.image().remote().restore().isRestoring(topic.id())) {
            return RestoreState.refusal(topic.name());
        }
        var name = new TopicPartition(topic.name(), index);
        var id = new PartitionId(topic.id(), index);
        SharePartition known = byGroup.getOrDefault(groupId, Map.of()).get(id);
        if (known != null && known.checkLeader()) {
            return Outcome.ok(known);
        }
        return shard.leader(name, topic.id(), -1).flatMap(leader -> {
            if (!context.memory().hasRoomForPartition()) {
                return Outcome.refused(
                        ErrorCode.UNKNOWN_SERVER_ERROR,
                        "This broker's share-partitions fill the "
                                + context.memory().limitBytes()
                                + " bytes that its heap has for them. Raise -Xmx in KAFKA_HEAP_OPTS.");
            }
            var opened = new SharePartition(
                    context,
                    new LedPartition(groupId, new LeaderHandle(shard, name, leader)),
                    () -> forget(groupId, id));
            byGroup.computeIfAbsent(groupId, first -> new LinkedHashMap<>()).put(id, opened);
            return Outcome.ok(opened);
        });
    }

    CompletableFuture<List<Done>> release(String groupId, String memberId) {
        return Futures.map(List.copyOf(byGroup.getOrDefault(groupId, Map.of()).values()), partition -> {
            var stored = new CompletableFuture<Done>();
            partition.release(memberId, () -> stored.complete(Done.DONE));
            return stored;
        });
    }

    void takeBack(String groupId, String memberId, PartitionId id, List<AcquiredRange> ranges) {
        SharePartition partition = byGroup.getOrDefault(groupId, Map.of()).get(id);
        if (partition != null) {
            partition.takeBack(memberId, ranges);
        }
    }

    List<SharePartitionStats> stats() {
        List<SharePartition> all = byGroup.values().stream()
                .flatMap(partitions -> partitions.values().stream())
                .toList();
        return all.stream()
                .filter(SharePartition::checkLeader)
                .map(SharePartition::stats)
                .toList();
    }

    private void forget(String groupId, PartitionId id) {
        byGroup.computeIfPresent(groupId, (key, partitions) -> {
            partitions.remove(id);
            return partitions.isEmpty() ? null : partitions;
        });
    }
}
