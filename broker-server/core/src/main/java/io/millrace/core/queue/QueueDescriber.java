package io.millrace.core.queue;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.groups.share.ShareOffset;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.queue.proto.PeerInspectQueue;
import io.millrace.core.queue.proto.PeerListQueueOffsets;
import io.millrace.core.queue.proto.PeerQueueOffsets;
import io.millrace.core.queue.proto.PeerQueueStats;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DescribeQueueResponse;
import io.millrace.v1.QueuePartition;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Serves one DescribeQueue: joins the coordinator's offsets with what each leader knows. */
final class QueueDescriber {
    /** A leader that does not answer must leave time to show the other partitions. */
    private static final int LEADER_TIMEOUT_MS = 3_000;

    private final QueueContext context;
    private final CallContext call;
    private final String groupId;

    QueueDescriber(QueueContext context, CallContext call, String groupId) {
        this.context = context;
        this.call = call;
        this.groupId = groupId;
    }

    CompletableFuture<DescribeQueueResponse> describe() {
        return context.coordinator()
                .demand(
                        call,
                        QueueCoordinatorRpcs.OFFSETS,
                        PeerListQueueOffsets.newBuilder().setGroupId(groupId).build(),
                        groupId)
                .thenApply(this::visible)
                .thenCompose(offsets -> inspect(offsets.values()).thenApply(stats -> {
                    var response = DescribeQueueResponse.newBuilder();
                    offsets.forEach((name, offset) ->
                            response.addPartitions(partition(name, offset, stats.get(offset.partition()))));
                    return response.build();
                }));
    }

    private Map<TopicPartition, ShareOffset> visible(PeerQueueOffsets stored) {
        ClusterImage image = context.metadata().image();
        var offsets = new TreeMap<TopicPartition, ShareOffset>();
        for (PeerQueueOffsets.Offset each : stored.getOffsetsList()) {
            PartitionId id = PeerMessages.decode(each.getPartition());
            Topic topic = image.topic(id.topicId());
            if (topic != null && call.permissions().seesTopic(topic.name())) {
                offsets.put(
                        new TopicPartition(topic.name(), id.index()),
                        new ShareOffset(id, each.getStartOffset(), each.getFinishedCount(), each.getLeaderEpoch()));
            }
        }
        return offsets;
    }

    private CompletableFuture<Map<PartitionId, PeerQueueStats.Partition>> inspect(Collection<ShareOffset> offsets) {
        var requests = new TreeMap<Integer, PeerInspectQueue.Builder>();
        for (ShareOffset offset : offsets) {
            Outcome<Integer> leader = context.leaders().leaderOf(offset.partition());
            if (leader.isOk()) {
                requests.computeIfAbsent(
                                leader.value(),
                                first -> PeerInspectQueue.newBuilder().setGroupId(groupId))
                        .addPartitions(PeerMessages.encode(offset.partition()));
            }
        }
        return Futures.values(requests.entrySet().stream()
                        .map(each -> context.ask(
                                call,
                                each.getKey(),
                                QueueLeaderRpcs.INSPECT.request(each.getValue().build(), LEADER_TIMEOUT_MS)))
                        .toList())
                .thenApply(answers -> answers.stream()
                        .flatMap(answer -> answer.getPartitionsList().stream())
                        .collect(Collectors.toMap(each -> PeerMessages.decode(each.getPartition()), each -> each)));
    }

    private static QueuePartition.Builder partition(
            TopicPartition name, ShareOffset offset, PeerQueueStats.@Nullable Partition stats) {
        var partition = QueuePartition.newBuilder()
                .setTopic(name.topic())
                .setPartition(name.partition())
                .setStartOffset(offset.startOffset())
                .setLeaderEpoch(offset.leaderEpoch());
        return stats == null
                ? partition
                : partition
                        .setLag(offset.lag(stats.getLogStartOffset(), stats.getHighWatermark()))
                        .setInFlight(stats.getInFlight())
                        .setWaiting(stats.getWaiting())
                        .setDeadLettersPending(stats.getDeadLettersPending())
                        .setProblem(stats.getProblem());
    }
}
