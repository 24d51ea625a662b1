package io.millrace.core.queue;

import static io.millrace.core.call.RefusedException.valueOrThrow;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.Deadline;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.routing.v1.RecordDecoder;
import io.millrace.metadata.image.PartitionId;
import io.millrace.v1.FetchResponse;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;

/** Reads one partition's records at its leader, for a redrive. It checks no ACLs. The futures complete on the call's loop. */
record PlainLogReader(QueueContext context, CallContext call, PartitionId partition) {
    private static final ReadLimits LIMITS = ReadLimits.of(256 << 10, Isolation.READ_UNCOMMITTED);

    /** The records are there, but may have to come from the object store. */
    private static final int WAIT_MS = 500;

    CompletableFuture<Long> startOffset() {
        return find(PartitionLeader.EARLIEST);
    }

    CompletableFuture<Long> endOffset() {
        return find(PartitionLeader.LATEST);
    }

    /** Some of the wanted records from an offset that is below the end. The response's next offset is greater than that. */
    CompletableFuture<FetchResponse> read(long offset, LongPredicate isWanted) {
        ClientMemory.Charge charge = call.newWorkCharge();
        Deadline deadline = call.deadline();
        var position = new ReadPosition(partition, offset, PartitionLeader.ANY_EPOCH);
        return call.retry(
                        deadline,
                        error -> error == ErrorCode.REQUEST_TIMED_OUT,
                        () -> context.leaders()
                                .fetch(call, position, WAIT_MS, LIMITS, charge, deadline)
                                .thenApply(read ->
                                        read.isOk() && read.value().batches().isEmpty()
                                                ? Outcome.<PartitionLeader.BatchRead>refused(
                                                        ErrorCode.REQUEST_TIMED_OUT,
                                                        "Reading offset " + offset + " has timed out")
                                                : read))
                .thenCompose(read -> RecordDecoder.decode(
                        call,
                        context.scheduler(),
                        charge,
                        valueOrThrow(read),
                        new RecordDecoder.Selection(offset, isWanted, 0, LIMITS.maxBytes())));
    }

    private CompletableFuture<Long> find(long boundary) {
        return context.leaders()
                .findOffset(call, partition, boundary, Isolation.READ_UNCOMMITTED, call.deadline())
                .thenApply(found -> valueOrThrow(found).offset());
    }
}
