package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Deadline;
import io.millrace.core.coordinator.Done;
import io.millrace.core.groups.ConsumerHeartbeat;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.grpc.wire.PeerStanding;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.runtime.Loop;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.Member;
import java.util.Collection;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps a Consume call's member in its group, with one heartbeat at a time, and takes it out at the end. */
final class Heartbeats {

    /** A heartbeat is given up after this long, so that the next can say what has happened since. */
    private static final int ATTEMPT_MS = 1_000;

    /** The member's side. */
    interface Listener {
        Collection<PartitionId> owned();

        void onAssignment(Set<PartitionId> assignment);

        /** The group has dropped the member, which must own nothing when this returns. */
        void onDropped();
    }

    private final Call call;

    /** A heartbeat that was cut off with the call could overtake the leaving, and join again. */
    private final Call detached;

    private final GroupErrands groups;
    private final Listener listener;
    private final PeerHeartbeat profile;
    private final CompletableFuture<Done> joined = new CompletableFuture<>();
    private final Deadline joinDeadline = Call.after(Call.DEFAULT_TIMEOUT_MS);
    private int epoch = ConsumerHeartbeat.JOINING;
    private @Nullable CompletableFuture<?> lastBeat;
    private Loop.Timer nextBeat = () -> {};
    private boolean isBeating;
    private boolean hasNews;
    private @Nullable CompletableFuture<Done> left;

    Heartbeats(ConsumeContext context, ConsumeRequest.Join join, Listener listener) {
        this.call = context.call();
        this.detached = call.detached();
        this.groups = context.groups();
        this.listener = listener;
        this.profile = HeartbeatMessages.from(call.identity())
                .setGroupId(join.getGroupId())
                .setMemberId(join.getMemberId().isEmpty() ? UUID.randomUUID().toString() : join.getMemberId())
                .setInstanceId(join.getInstanceId())
                .setClientId(join.getClientId())
                .setRebalanceTimeoutMs(Requests.rebalanceTimeoutMs(join.getRebalanceTimeoutMs()))
                .addAllTopics(join.getTopicsList())
                .setPattern(join.getPattern())
                .setAssignor(join.getAssignor())
                .build();
    }

    Member member() {
        return Member.newBuilder()
                .setMemberId(profile.getMemberId())
                .setInstanceId(profile.getInstanceId())
                .setEpoch(epoch)
                .build();
    }

    /** Completes once the group has taken the member in. A refusal ends the call instead. */
    CompletableFuture<Done> join() {
        beatNow();
        return joined;
    }

    void beatNow() {
        hasNews = true;
        if (isBeating || left != null || call.isOver()) {
            return;
        }
        Outcome<Done> allowed = call.rights().toJoin(profile.getGroupId(), profile.getTopicsList());
        if (!allowed.isOk()) {
            call.fail(Statuses.status(allowed.error(), allowed.message()));
            return;
        }
        nextBeat.cancel();
        isBeating = true;
        hasNews = false;
        var beat = profile.toBuilder().setEpoch(epoch);
        listener.owned().forEach(partition -> beat.addOwned(PeerMessages.encode(partition)));
        CompletableFuture<Outcome<PeerStanding>> answer = send(beat, ATTEMPT_MS);
        lastBeat = answer;
        call.follow(answer, this::onAnswer);
    }

    /** If the coordinator cannot be told, the member's session ends by itself. */
    CompletableFuture<Done> leave() {
        if (left == null) {
            nextBeat.cancel();
            var beat = profile.toBuilder()
                    .setEpoch(profile.getInstanceId().isEmpty() ? ConsumerHeartbeat.LEAVING : ConsumerHeartbeat.AWAY);
            // One who has no right to the group must not be able to take another's member out of it.
            left = lastBeat == null
                    ? completedFuture(Done.DONE)
                    : lastBeat.thenComposeAsync(answer -> send(beat, Call.DEFAULT_TIMEOUT_MS), call.loop())
                            .thenApply(answer -> Done.DONE);
        }
        return left;
    }

    private CompletableFuture<Outcome<PeerStanding>> send(PeerHeartbeat.Builder beat, int timeoutMs) {
        return groups.run(detached, groups.heartbeat, beat.build(), profile.getGroupId(), Call.after(timeoutMs));
    }

    private void onAnswer(Outcome<PeerStanding> answer) {
        if (left != null) {
            return;
        }
        int pauseMs = Call.RETRY_PAUSE_MS;
        if (answer.isOk()) {
            epoch = answer.value().getEpoch();
            pauseMs = answer.value().getHeartbeatIntervalMs();
            listener.onAssignment(answer.value().getAssignmentList().stream()
                    .map(PeerMessages::decode)
                    .collect(Collectors.toSet()));
            joined.complete(Done.DONE);
        } else if (answer.error() == ErrorCode.UNKNOWN_MEMBER_ID || answer.error() == ErrorCode.FENCED_MEMBER_EPOCH) {
            // At a join, this means that the id is taken by a member with another instance id.
            if (epoch == ConsumerHeartbeat.JOINING) {
                throw Statuses.status(answer.error(), answer.message());
            }
            epoch = ConsumerHeartbeat.JOINING;
            listener.onDropped();
        } else if (!Errands.mayPass(answer.error()) || (!joined.isDone() && joinDeadline.isExpired())) {
            throw Statuses.status(answer.error(), answer.message());
        }
        isBeating = false;
        nextBeat = call.loop().schedule(hasNews ? 0 : pauseMs, this::beatNow);
    }
}
