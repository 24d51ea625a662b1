package io.millrace.core.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.core.call.CallContext;
import io.millrace.core.consume.ConsumerHeartbeater;
import io.millrace.core.consume.MemberResponses;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.queue.proto.PeerQueueHeartbeat;
import io.millrace.core.routing.v1.HeartbeatMessages;
import io.millrace.metadata.image.PartitionId;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveResponse;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The share group member behind a Receive call. */
final class ServerSideShareConsumer implements ConsumerHeartbeater.Listener {
    private final CallContext call;
    private final QueueMember member;
    private final MemberResponses<ReceiveResponse> responses;
    private final ConsumerHeartbeater heartbeats;
    private final QueueFetcher fetcher;
    private final SettlementSender settlements;
    private CompletableFuture<Done> lastAnswer = completedFuture(Done.DONE);
    private boolean knowsItHasJoined;
    private @Nullable CompletableFuture<Done> left;

    /** Throws a RefusedException if the request is invalid or denied. */
    ServerSideShareConsumer(
            QueueContext context,
            CallContext call,
            MemberResponses<ReceiveResponse> responses,
            ReceiveRequest.Join join) {
        this.call = call;
        this.responses = responses;
        this.member = QueueMember.of(join, context.newIds().get());
        member.demandRead(call, member.topics());
        context.demandFeature();
        this.fetcher = new QueueFetcher(context, call, member, responses);
        this.settlements = new SettlementSender(context, call, member, fetcher.unsettled());
        PeerHeartbeat template = HeartbeatMessages.from(call.permissions())
                .setGroupId(member.groupId())
                .setMemberId(member.id())
                .setClientId(join.getClientId())
                .addAllTopics(member.topics())
                .build();
        this.heartbeats = new ConsumerHeartbeater(
                call,
                template,
                (scope, heartbeat, deadline) -> context.coordinator()
                        .call(
                                scope,
                                QueueCoordinatorRpcs.HEARTBEAT,
                                PeerQueueHeartbeat.newBuilder()
                                        .setHeartbeat(heartbeat)
                                        .build(),
                                join.getGroupId(),
                                deadline),
                this);
    }

    CompletableFuture<Done> join() {
        call.onEnd(this::leave);
        return heartbeats.join();
    }

    /** Completes once the request has been answered, which is after all earlier ones. */
    CompletableFuture<Done> settle(ReceiveRequest.Settle request) {
        lastAnswer = lastAnswer.thenCombine(settlements.send(request), (earlier, settled) -> {
            responses.send(ReceiveResponse.newBuilder().setSettled(settled).build());
            return Done.DONE;
        });
        return lastAnswer;
    }

    /** Waits for the settlements that are on their way, since the release must not overtake them. */
    CompletableFuture<Done> leave() {
        if (left == null) {
            fetcher.stop();
            left = lastAnswer
                    .handle((done, failure) -> Done.DONE)
                    .thenCompose(done -> fetcher.releaseAll())
                    .thenCombine(heartbeats.leave(), (released, done) -> done);
        }
        return left;
    }

    void onRoom() {
        fetcher.proceed();
    }

    /** Members share their partitions, so the coordinator waits for none to give one up. */
    @Override
    public Collection<PartitionId> owned() {
        return List.of();
    }

    @Override
    public void onAssignment(Set<PartitionId> assignment) {
        member.demandRead(call, member.topics());
        if (!knowsItHasJoined) {
            knowsItHasJoined = true;
            responses.send(ReceiveResponse.newBuilder()
                    .setJoined(ReceiveResponse.Joined.newBuilder().setMemberId(member.id()))
                    .build());
        }
        fetcher.assign(assignment);
    }

    /** The member keeps its locks, which are at the leaders, and joins again under the same id. */
    @Override
    public void onFenced() {
        fetcher.assign(Set.of());
    }
}
