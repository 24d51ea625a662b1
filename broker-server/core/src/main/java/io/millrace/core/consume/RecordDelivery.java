package io.millrace.core.consume;

import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.StreamFetcher;
import io.millrace.core.routing.StreamFetcher.PartitionUpdate;
import io.millrace.core.routing.v1.RecordDecoder;
import io.millrace.metadata.image.PartitionId;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** Sends a member its partitions' records. Batches stay compressed until the client has room for another response. */
final class RecordDelivery {
    private final MemberResponses<ConsumeResponse> responses;
    private final CallContext call;
    private final RequestScheduler scheduler;
    private final int maxBytes;
    private final StreamFetcher fetcher;
    private final Consumer<PartitionId> onOutOfRange;
    private final Deque<PartitionUpdate> unsent = new ArrayDeque<>();
    private final ClientMemory.Charge unsentBatches;
    private boolean isDecoding;

    RecordDelivery(ConsumeContext context, PartitionLeader.ReadLimits limits, Consumer<PartitionId> onOutOfRange) {
        this.responses = context.responses();
        this.call = context.call();
        this.scheduler = context.scheduler();
        this.unsentBatches = call.newCharge();
        this.maxBytes = limits.maxBytes();
        this.onOutOfRange = onOutOfRange;
        this.fetcher = new StreamFetcher(
                context.call(),
                context.leaders(),
                limits,
                () -> unsent.isEmpty() && responses.hasRoom(),
                this::onUpdates);
    }

    void start(OwnedPartition owned, long offset) {
        fetcher.add(owned.name.topic(), owned.id, offset, PartitionLeader.ANY_EPOCH);
    }

    void stop(OwnedPartition owned) {
        fetcher.remove(owned.id);
        unsent.removeIf(update -> update.partition().equals(owned.id));
    }

    /** Call it after starting or stopping partitions, and whenever the client has room again. */
    void proceed() {
        sendWhileRoom();
        fetcher.poll();
    }

    private void onUpdates(List<PartitionUpdate> update) {
        update.forEach(each -> unsent.add(each.onHeap()));
        sendWhileRoom();
    }

    private void sendWhileRoom() {
        while (!isDecoding && !unsent.isEmpty() && responses.hasRoom()) {
            PartitionUpdate update = unsent.getFirst();
            if (update.read().isOk()) {
                decode(update);
                break;
            }
            unsent.removeFirst();
            switch (update.read().error()) {
                case OFFSET_OUT_OF_RANGE -> reset(update);
                case UNKNOWN_TOPIC_OR_PARTITION -> {} // The group revokes the partitions of a deleted topic.
                default -> throw RefusedException.of(update.read());
            }
        }
        unsentBatches.set(ClientMemory.HEAP_WEIGHT
                * unsent.stream()
                        .mapToLong(update ->
                                update.read().map(read -> read.batches().size()).orElse(0))
                        .sum());
    }

    private void decode(PartitionUpdate update) {
        isDecoding = true;
        ClientMemory.Charge records = call.newWorkCharge();
        // A charge above zero counts as a reader that has begun, which must not wait behind new readers.
        records.set(1);
        call.follow(
                RecordDecoder.decode(
                        call,
                        scheduler,
                        records,
                        update.read().value(),
                        RecordDecoder.Selection.from(update.offset(), 0, maxBytes)),
                plain -> {
                    isDecoding = false;
                    records.releaseForResponse();
                    // Its partition may have been stopped meanwhile.
                    if (isFirst(update)) {
                        send(unsent.removeFirst(), plain);
                    }
                    call.release(records);
                    proceed();
                });
    }

    @SuppressWarnings("ReferenceEquality") // Comparing two would compare their batches.
    private boolean isFirst(PartitionUpdate update) {
        return unsent.peekFirst() == update;
    }

    private void reset(PartitionUpdate update) {
        if (!update.isTruncation()) {
            onOutOfRange.accept(update.partition());
            return;
        }
        responses.send(ConsumeResponse.newBuilder()
                .setReset(PartitionOffset.newBuilder()
                        .setTopic(update.topic())
                        .setPartition(update.partition().index())
                        .setOffset(update.nextOffset()))
                .build());
        fetcher.add(update.topic(), update.partition(), update.nextOffset(), PartitionLeader.ANY_EPOCH);
    }

    private void send(PartitionUpdate update, FetchResponse plain) {
        if (plain.getNextOffset() < update.nextOffset()) {
            unsent.addFirst(new PartitionUpdate(
                    update.topic(), update.partition(), plain.getNextOffset(), update.nextOffset(), update.read()));
        }
        responses.send(ConsumeResponse.newBuilder()
                .setRecords(ConsumeResponse.Records.newBuilder()
                        .setTopic(update.topic())
                        .setPartition(update.partition().index())
                        .addAllRecords(plain.getRecordsList())
                        .setNextOffset(plain.getNextOffset())
                        .setHighWatermark(plain.getHighWatermark()))
                .build());
    }
}
