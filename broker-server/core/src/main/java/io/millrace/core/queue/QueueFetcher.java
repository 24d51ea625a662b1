package io.millrace.core.queue;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.call.RefusedException;
import io.millrace.core.consume.MemberResponses;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.proto.PeerPartition;
import io.millrace.core.queue.proto.PeerAcquire;
import io.millrace.core.queue.proto.PeerAcquired;
import io.millrace.core.queue.proto.PeerReleaseMember;
import io.millrace.core.queue.proto.PeerTakeBack;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.CoalescedTask;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DeliveredRecord;
import io.millrace.v1.ReceiveResponse;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Acquires a member's records from the leaders of its partitions, with one request at a time at each, and sends them.
 *
 * <p>The leaders with a backlog divide the member's credit, and answer at once. At any other leader a request waits without
 * holding credit. If it then brings more than is left, the excess is taken back, and that leader has a backlog.
 */
final class QueueFetcher {
    /** Also how long a partition that is new or has moved waits to join the request at its leader. */
    private static final int POLL_MS = 500;

    private static final int PAUSE_MS = 100;

    /** A former leader may be frozen, and must not keep the stream from ending. */
    private static final int RELEASE_TIMEOUT_MS = 3_000;

    /** A request that waits reserves no memory, so it asks for no more than this. */
    private static final int UNRESERVED_BYTES = 32 << 10;

    private static final int BYTES_PER_PARTITION = ClientMemory.HEAP_WEIGHT * 400;
    private static final long NOT_ROUTED = -1;

    private final QueueContext context;
    private final CallContext call;
    private final QueueMember member;
    private final MemberResponses<ReceiveResponse> responses;
    private final UnsettledRecords unsettled;
    private final CoalescedTask poll;
    private final CoalescedTask retry;
    private final ClientMemory.Charge partitionsCharge;

    /** Every broker that has led one of the partitions. The one that was asked last is at the back. */
    private final Map<Integer, LeaderPartitions> leaders = new LinkedHashMap<>();

    private Set<PartitionId> assignment = Set.of();
    private long routedVersion = NOT_ROUTED;
    private boolean lacksLeader;
    private int promisedCredit;
    private boolean isStopped;

    QueueFetcher(
            QueueContext context, CallContext call, QueueMember member, MemberResponses<ReceiveResponse> responses) {
        this.context = context;
        this.call = call;
        this.member = member;
        this.responses = responses;
        this.poll = new CoalescedTask(call.loop(), () -> call.guard(this::poll));
        this.retry = new CoalescedTask(call.loop(), poll::request);
        this.unsettled = new UnsettledRecords(call, member.maxUnsettled(), poll::request);
        this.partitionsCharge = call.newCharge();
    }

    UnsettledRecords unsettled() {
        return unsettled;
    }

    void assign(Set<PartitionId> partitions) {
        if (!partitions.equals(assignment)) {
            assignment = partitions;
            partitionsCharge.set((long) BYTES_PER_PARTITION * partitions.size());
            route(context.metadata().image());
            poll.request();
        }
    }

    /** Call it whenever the client has room again. */
    void proceed() {
        poll.request();
    }

    /** Sends no more records. */
    void stop() {
        isStopped = true;
    }

    /** Releases all that the member holds. At a leader that cannot be reached, the locks expire. */
    CompletableFuture<?> releaseAll() {
        stop();
        var request = PeerReleaseMember.newBuilder()
                .setGroupId(member.groupId())
                .setMemberId(member.id())
                .build();
        // Records that are on their way here are taken back first, or the release would count their delivery.
        return Futures.map(
                leaders.values(),
                leader -> leader.promptAnswer.thenCompose(done -> {
                    // The member's own waiting request must not acquire the released records.
                    close(leader);
                    return context.ask(
                            call.detached(),
                            leader.brokerId,
                            QueueLeaderRpcs.RELEASE.request(request, RELEASE_TIMEOUT_MS));
                }));
    }

    private int freeCredit() {
        return isStopped || call.isOver() ? 0 : Math.max(0, unsettled.credit() - promisedCredit);
    }

    private void poll() {
        if (freeCredit() == 0 || !responses.hasRoom()) {
            return;
        }
        ClusterImage image = context.metadata().image();
        if (image.version() != routedVersion) {
            route(image);
        }
        var backlogged = new ArrayDeque<LeaderPartitions>();
        for (LeaderPartitions leader : List.copyOf(leaders.values())) {
            if (leader.isAvailable() && leader.hasBacklog) {
                backlogged.add(leader);
            } else if (leader.isAvailable()) {
                acquire(leader, freeCredit());
            }
        }
        while (!backlogged.isEmpty() && freeCredit() > 0) {
            int share = 1 + (freeCredit() - 1) / backlogged.size();
            acquire(backlogged.remove(), share);
        }
        if (lacksLeader || leaders.values().stream().anyMatch(LeaderPartitions::hasPauses)) {
            retry.requestAfter(PAUSE_MS);
        }
    }

    private void route(ClusterImage image) {
        routedVersion = image.version();
        lacksLeader = false;
        var led = new TreeMap<Integer, Set<PartitionId>>();
        for (PartitionId id : assignment) {
            Partition partition = image.partition(id);
            if (partition != null && partition.hasLeader()) {
                led.computeIfAbsent(partition.leader(), first -> new TreeSet<>())
                        .add(id);
            } else {
                lacksLeader = true;
            }
        }
        led.keySet().forEach(brokerId -> leaders.computeIfAbsent(brokerId, LeaderPartitions::new));
        leaders.forEach((brokerId, leader) -> leader.assign(led.getOrDefault(brokerId, Set.of())));
    }

    private void acquire(LeaderPartitions leader, int maxRecords) {
        leaders.remove(leader.brokerId);
        leaders.put(leader.brokerId, leader);
        int credit = leader.hasBacklog ? maxRecords : 0;
        promisedCredit += credit;
        int maxBytes = context.leaders().withinQuota(call, member.limits()).maxBytes();
        PeerAcquire request = leader.newRequest()
                .setGroupId(member.groupId())
                .setMemberId(member.id())
                .setMaxWaitMs(leader.hasBacklog ? 0 : POLL_MS)
                .setMaxRecords(maxRecords)
                .setMaxBytes(leader.hasBacklog ? maxBytes : Math.min(maxBytes, UNRESERVED_BYTES))
                .build();
        CallScope scope = call.detached();
        leader.open = scope;
        var handled = new CompletableFuture<Done>();
        if (leader.hasBacklog) {
            leader.promptAnswer = handled;
        }
        // This broker's own handler reserves for the records that it finds.
        boolean reserves =
                leader.hasBacklog && leader.brokerId != context.metadata().nodeId();
        CompletableFuture<Outcome<PeerAcquired>> answer = scope.reserve(
                        scope.newWorkCharge(), reserves ? (long) ClientMemory.HEAP_WEIGHT * maxBytes : 0)
                .thenCompose(reserved -> context.ask(
                        scope,
                        leader.brokerId,
                        QueueLeaderRpcs.ACQUIRE.request(request, POLL_MS + CallScope.DEFAULT_TIMEOUT_MS)));
        // A request that releaseAll has cancelled must not fail the call.
        call.follow(answer.handle((value, failure) -> Done.DONE), done -> {
            if (!scope.isOver()) {
                promisedCredit -= credit;
                scope.releaseChargesForResponse();
                call.guard(() -> onAnswer(leader, request, answer.join()));
                close(leader);
                poll.request();
            }
            handled.complete(Done.DONE);
        });
    }

    private static void close(LeaderPartitions leader) {
        if (leader.open != null) {
            leader.open.cancel();
            leader.open = null;
        }
    }

    private void onAnswer(LeaderPartitions leader, PeerAcquire request, Outcome<PeerAcquired> answer) {
        leader.hasBacklog = false;
        if (!answer.isOk()) {
            request.getPartitionsList().forEach(partition -> onRefused(leader, PeerMessages.decode(partition), answer));
            return;
        }
        int count = 0;
        for (PeerAcquired.Result result : answer.value().getResultsList()) {
            if (!result.hasRefusal()) {
                count += result.getRecordsCount();
                deliver(leader, result, answer.value().getLockDurationMs());
            }
        }
        leader.hasBacklog |=
                count >= request.getMaxRecords() || answer.value().getSerializedSize() >= UNRESERVED_BYTES / 2;
        for (PeerAcquired.Result result : answer.value().getResultsList()) {
            if (result.hasRefusal()) {
                onRefused(leader, PeerMessages.decode(result.getPartition()), PeerMessages.decode(result.getRefusal()));
            }
        }
    }

    /** Most refusals pass, as leaders and coordinators move, and must not end the delivery of the other partitions. */
    private void onRefused(LeaderPartitions leader, PartitionId partition, Outcome<?> refusal) {
        if (refusal.error() == ErrorCode.CORRUPT_MESSAGE) {
            throw new RefusedException(refusal.error(), refusal.message(), RefusedException.Effect.DATA_LOSS);
        }
        ErrorKind kind = ErrorKind.of(refusal.error());
        if (kind == ErrorKind.INVALID || kind == ErrorKind.RESOURCE_EXHAUSTED) {
            throw RefusedException.of(refusal);
        }
        leader.pause(partition, call.after(PAUSE_MS));
    }

    private void deliver(LeaderPartitions leader, PeerAcquired.Result result, int lockDurationMs) {
        PartitionId id = PeerMessages.decode(result.getPartition());
        Topic topic = context.metadata().image().topic(id.topicId());
        if (topic == null) {
            return;
        }
        // A denial ends the call, which leaves it no credit.
        call.guard(() -> member.demandRead(call, List.of(topic.name())));
        List<DeliveredRecord> records = result.getRecordsList();
        List<DeliveredRecord> sent = records.subList(0, Math.min(records.size(), freeCredit()));
        if (sent.size() < records.size()) {
            leader.hasBacklog = true;
            takeBack(leader, result.getPartition(), records.subList(sent.size(), records.size()));
        }
        if (sent.isEmpty()) {
            return;
        }
        leader.onServed(id);
        unsettled.add(new TopicPartition(topic.name(), id.index()), sent, result.getLastAttempt(), lockDurationMs);
        ReceiveResponse response = ReceiveResponse.newBuilder()
                .setRecords(ReceiveResponse.Records.newBuilder()
                        .setTopic(topic.name())
                        .setPartition(id.index())
                        .addAllRecords(sent)
                        .setLockDurationMs(lockDurationMs))
                .build();
        context.clients().onFetched(call.clientName(), sent.size(), response.getSerializedSize());
        responses.sendFetched(response);
    }

    /** If this request is lost, the records come again when their locks expire. */
    private void takeBack(LeaderPartitions leader, PeerPartition partition, List<DeliveredRecord> records) {
        var request = PeerTakeBack.newBuilder()
                .setGroupId(member.groupId())
                .setMemberId(member.id())
                .setPartition(partition);
        PeerTakeBack.Range.Builder range = null;
        for (DeliveredRecord each : records) {
            long offset = each.getRecord().getOffset();
            if (range == null
                    || range.getLastOffset() + 1 != offset
                    || range.getDeliveryCount() != each.getDeliveryCount()) {
                range = request.addRangesBuilder().setFirstOffset(offset).setDeliveryCount(each.getDeliveryCount());
            }
            range.setLastOffset(offset);
        }
        call.follow(
                context.ask(
                        call.detached(),
                        leader.brokerId,
                        QueueLeaderRpcs.TAKE_BACK.request(request.build(), CallScope.DEFAULT_TIMEOUT_MS)),
                done -> {});
    }
}
