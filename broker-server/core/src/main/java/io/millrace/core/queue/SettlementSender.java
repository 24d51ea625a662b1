package io.millrace.core.queue;

import static io.millrace.core.call.RefusedException.require;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.queue.proto.PeerAcknowledge;
import io.millrace.core.routing.v1.RefusalMessages;
import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.Acknowledgement;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.Disposition;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveResponse;
import io.millrace.v1.Settlement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Takes a member's settlements to the partitions' leaders. It makes one attempt, since a new leader knows no locks. The
 * requests outlive the call, so what a client has settled before it goes away stays settled.
 */
final class SettlementSender {
    private record Part(TopicPartition name, PartitionId id, List<Acknowledgement> ranges) {}

    private final QueueContext context;
    private final CallContext call;
    private final QueueMember member;
    private final UnsettledRecords unsettled;

    SettlementSender(QueueContext context, CallContext call, QueueMember member, UnsettledRecords unsettled) {
        this.context = context;
        this.call = call;
        this.member = member;
        this.unsettled = unsettled;
    }

    /** Throws a RefusedException, and changes nothing, if the request is invalid or denied. */
    CompletableFuture<ReceiveResponse.Settled> send(ReceiveRequest.Settle request) {
        Map<TopicPartition, List<Acknowledgement>> settlements = decode(request);
        member.demandRead(
                call,
                settlements.keySet().stream()
                        .map(TopicPartition::topic)
                        .distinct()
                        .toList());
        var refused = new TreeMap<TopicPartition, Outcome<?>>();
        var byLeader = new TreeMap<Integer, List<Part>>();
        settlements.forEach((name, ranges) -> {
            // Now, and not at the answer: a released record may arrive again first.
            ranges.stream()
                    .filter(range -> range.type() != AcknowledgeType.RENEW)
                    .forEach(range -> unsettled.remove(name, range));
            Outcome<PartitionId> id = context.topics().partition(name.topic(), name.partition());
            Outcome<Integer> leader = id.flatMap(context.leaders()::leaderOf);
            if (leader.isOk()) {
                byLeader.computeIfAbsent(leader.value(), first -> new ArrayList<>())
                        .add(new Part(name, id.value(), ranges));
            } else {
                refused.put(name, leader);
            }
        });
        return Futures.map(byLeader.entrySet(), each -> sendTo(each.getKey(), each.getValue(), refused))
                .thenApply(done -> {
                    var settled = ReceiveResponse.Settled.newBuilder();
                    refused.forEach((name, refusal) -> settled.addRefusedBuilder()
                            .setTopic(name.topic())
                            .setPartition(name.partition())
                            .setRefusal(RefusalMessages.of(refusal)));
                    return settled.build();
                });
    }

    private CompletableFuture<Done> sendTo(int brokerId, List<Part> parts, Map<TopicPartition, Outcome<?>> refused) {
        var request = PeerAcknowledge.newBuilder().setGroupId(member.groupId()).setMemberId(member.id());
        parts.forEach(part -> encode(part, request.addPartitionsBuilder()));
        return call.onLoop(context.ask(
                        call.detached(),
                        brokerId,
                        QueueLeaderRpcs.ACKNOWLEDGE.request(request.build(), CallScope.DEFAULT_TIMEOUT_MS)))
                .thenApply(answer -> {
                    for (int i = 0; i < parts.size(); i++) {
                        Part part = parts.get(i);
                        if (!answer.isOk()) {
                            refused.put(part.name(), answer);
                        } else if (answer.value().getResults(i).hasRefusal()) {
                            refused.put(
                                    part.name(),
                                    PeerMessages.decode(
                                            answer.value().getResults(i).getRefusal()));
                        } else {
                            part.ranges().stream()
                                    .filter(range -> range.type() == AcknowledgeType.RENEW)
                                    .forEach(range -> unsettled.renew(
                                            part.name(), range, answer.value().getLockDurationMs()));
                        }
                    }
                    return Done.DONE;
                });
    }

    private static void encode(Part part, PeerAcknowledge.Partition.Builder partition) {
        partition.setPartition(PeerMessages.encode(part.id()));
        for (Acknowledgement range : part.ranges()) {
            partition.addRanges(PeerAcknowledge.Range.newBuilder()
                    .setFirstOffset(range.firstOffset())
                    .setLastOffset(range.lastOffset())
                    .setType(AcknowledgeType.byCode().indexOf(range.type())));
        }
    }

    private static Map<TopicPartition, List<Acknowledgement>> decode(ReceiveRequest.Settle request) {
        require(request.getSettlementsCount() > 0, "settle has no settlements");
        var settlements = new LinkedHashMap<TopicPartition, List<Acknowledgement>>();
        for (Settlement each : request.getSettlementsList()) {
            require(each.getCount() >= 0, "count cannot be negative");
            int count = Math.max(1, each.getCount());
            require(
                    each.getOffset() >= 0 && each.getOffset() <= Long.MAX_VALUE - count,
                    "offset is negative or too large");
            settlements
                    .computeIfAbsent(
                            new TopicPartition(each.getTopic(), each.getPartition()), first -> new ArrayList<>())
                    .add(new Acknowledgement(
                            each.getOffset(), each.getOffset() + count - 1, typeOf(each.getDisposition())));
        }
        for (List<Acknowledgement> ranges : settlements.values()) {
            ranges.sort(Comparator.comparingLong(Acknowledgement::firstOffset));
            for (int i = 1; i < ranges.size(); i++) {
                require(ranges.get(i).firstOffset() > ranges.get(i - 1).lastOffset(), "settle names a record twice");
            }
        }
        return settlements;
    }

    private static AcknowledgeType typeOf(Disposition disposition) {
        return switch (disposition) {
            case DISPOSITION_ACCEPT -> AcknowledgeType.ACCEPT;
            case DISPOSITION_RELEASE -> AcknowledgeType.RELEASE;
            case DISPOSITION_REJECT -> AcknowledgeType.REJECT;
            case DISPOSITION_RENEW -> AcknowledgeType.RENEW;
            case DISPOSITION_UNSPECIFIED, UNRECOGNIZED ->
                throw new RefusedException(
                        ErrorCode.INVALID_REQUEST, "Set disposition to accept, release, reject or renew");
        };
    }
}
