package io.millrace.core.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.call.RefusedException;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.peer.proto.PeerStanding;
import io.millrace.metadata.image.PartitionId;
import io.millrace.runtime.Loop;
import io.millrace.v1.Member;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps a Consume or Receive call's member in its group, with one heartbeat at a time, and takes it out at the end. */
public final class ConsumerHeartbeater {

    /** A heartbeat is given up after this long, so that the next one reports the current partitions. */
    private static final int ATTEMPT_MS = 1_000;

    /** Takes a heartbeat to the coordinator, and retries until the deadline. */
    public interface HeartbeatSender {
        CompletableFuture<Outcome<PeerStanding>> send(CallScope scope, PeerHeartbeat heartbeat, Deadline deadline);
    }

    /** Implemented by the member that these heartbeats are for. */
    public interface Listener {
        Collection<PartitionId> owned();

        void onAssignment(Set<PartitionId> assignment);

        /** The coordinator has fenced the member, which must own nothing when this returns. */
        void onFenced();
    }

    private final CallContext call;

    /** Heartbeats outlive the call: a cancelled one could arrive after the leave request, and join again. */
    private final CallScope detached;

    private final HeartbeatSender sender;
    private final Listener listener;
    private final PeerHeartbeat template;
    private final CompletableFuture<Done> joined = new CompletableFuture<>();
    private final Deadline joinDeadline;
    private int epoch = ConsumerHeartbeat.JOINING;
    private @Nullable CompletableFuture<?> lastHeartbeat;
    private Loop.Timer nextHeartbeat = () -> {};
    private boolean isInFlight;
    private boolean hasChanges;
    private @Nullable CompletableFuture<Done> left;

    /** @param template has all but the epoch and the owned partitions */
    public ConsumerHeartbeater(CallContext call, PeerHeartbeat template, HeartbeatSender sender, Listener listener) {
        this.call = call;
        this.detached = call.detached();
        this.template = template;
        this.sender = sender;
        this.listener = listener;
        this.joinDeadline = call.after(CallScope.DEFAULT_TIMEOUT_MS);
    }

    Member member() {
        return Member.newBuilder()
                .setMemberId(template.getMemberId())
                .setInstanceId(template.getInstanceId())
                .setEpoch(epoch)
                .build();
    }

    /** Completes once the member has joined. A refusal ends the call instead. */
    public CompletableFuture<Done> join() {
        heartbeatNow();
        return joined;
    }

    void heartbeatNow() {
        hasChanges = true;
        if (isInFlight || left != null || call.isOver()) {
            return;
        }
        Outcome<Done> allowed = call.permissions().toJoin(template.getGroupId(), template.getTopicsList());
        if (!allowed.isOk()) {
            call.fail(RefusedException.of(allowed));
            return;
        }
        nextHeartbeat.cancel();
        isInFlight = true;
        hasChanges = false;
        var heartbeat = template.toBuilder().setEpoch(epoch);
        listener.owned().forEach(partition -> heartbeat.addOwned(PeerMessages.encode(partition)));
        CompletableFuture<Outcome<PeerStanding>> answer = send(heartbeat, ATTEMPT_MS);
        lastHeartbeat = answer;
        call.follow(answer, this::onAnswer);
    }

    /** If the coordinator cannot be reached, the member's session times out. */
    public CompletableFuture<Done> leave() {
        if (left == null) {
            nextHeartbeat.cancel();
            var heartbeat = template.toBuilder()
                    .setEpoch(
                            template.getInstanceId().isEmpty()
                                    ? ConsumerHeartbeat.LEAVING
                                    : ConsumerHeartbeat.STATIC_LEAVING);
            // No heartbeat has passed the ACL check, so this caller must not remove a member by naming its id.
            left = lastHeartbeat == null
                    ? completedFuture(Done.DONE)
                    : lastHeartbeat
                            .thenComposeAsync(answer -> send(heartbeat, CallScope.DEFAULT_TIMEOUT_MS), call.loop())
                            .thenApply(answer -> Done.DONE);
        }
        return left;
    }

    private CompletableFuture<Outcome<PeerStanding>> send(PeerHeartbeat.Builder heartbeat, int timeoutMs) {
        return sender.send(detached, heartbeat.build(), call.after(timeoutMs));
    }

    private void onAnswer(Outcome<PeerStanding> answer) {
        if (left != null) {
            return;
        }
        int pauseMs = CallScope.RETRY_BACKOFF_MS;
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
                throw RefusedException.of(answer);
            }
            epoch = ConsumerHeartbeat.JOINING;
            listener.onFenced();
        } else if (!ErrorKind.isRetriable(answer.error()) || (!joined.isDone() && joinDeadline.isExpired())) {
            throw RefusedException.of(answer);
        }
        isInFlight = false;
        nextHeartbeat = call.loop().schedule(hasChanges ? 0 : pauseMs, this::heartbeatNow);
    }
}
