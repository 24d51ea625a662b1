package io.millrace.core.routing;

import com.google.protobuf.ByteString;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.ReadSource;
import io.millrace.core.limits.ClientMemory;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.TimedOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The broker that leads some partitions: this one or another. Each method makes one attempt. */
public interface PartitionLeader {
    /** Special timestamps of {@link #findOffset}, as in Kafka's ListOffsets. */
    long EARLIEST = -2;

    long LATEST = -1;
    long MAX_TIMESTAMP = -3;
    long EARLIEST_LOCAL = -4;
    long LATEST_TIERED = -5;
    long EARLIEST_PENDING_UPLOAD = -6;

    /** Stands for a leader epoch that is not known. */
    int ANY_EPOCH = -1;

    /** Stands in {@link BatchRead#divergesAt} while the reader and the log agree. */
    long NO_DIVERGENCE = -1;

    /** {@code transactionalId} is empty outside a transaction. */
    record BatchWrite(PartitionId partition, ByteString batch, Acks acks, String transactionalId) {
        /** Whether the batch has a producer id, by which the leader recognises a duplicate. */
        boolean isIdempotent() {
            return hasHeaderThat(RecordBatch::hasProducerId);
        }

        /** True for a batch that lacks the transactional flag, and so would stay visible after an abort. */
        public boolean escapesItsTransaction() {
            return !transactionalId.isEmpty() && hasHeaderThat(header -> !header.isTransactional());
        }

        private boolean hasHeaderThat(Predicate<RecordBatch> condition) {
            return batch.size() >= RecordBatch.HEADER_BYTES
                    && condition.test(
                            RecordBatch.at(batch.asReadOnlyByteBuffer().slice(), 0));
        }
    }

    /** {@code lastEpoch} is the leader epoch of the record before the offset. */
    record ReadPosition(PartitionId partition, long offset, int lastEpoch) {
        FetchPosition in(Topic topic, ReadLimits limits) {
            return new FetchPosition(topic, partition.index(), ANY_EPOCH, offset, lastEpoch, limits.maxBytes());
        }
    }

    /**
     * Whole batches; or none, and the offset at which the reader's last epoch ends in this log.
     *
     * @param isLeased whether the batches are in a log's mapping, where they must not be touched once the lease has ended
     */
    record BatchRead(
            ByteString batches,
            long highWatermark,
            long logStartOffset,
            long lastStableOffset,
            List<AbortedTransaction> aborted,
            long divergesAt,
            boolean isLeased) {
        /** The same read, for a reader that keeps it after its lease has ended. */
        BatchRead onHeap() {
            return isLeased
                    ? new BatchRead(
                            ByteString.copyFrom(batches.asReadOnlyByteBuffer()),
                            highWatermark,
                            logStartOffset,
                            lastStableOffset,
                            aborted,
                            divergesAt,
                            false)
                    : this;
        }
    }

    /** {@code rack} is the client's. If it is not empty, a follower may serve the read. */
    record ReadLimits(int maxBytes, Isolation isolation, String rack) {
        /** Well below the 4 MiB that gRPC clients accept unless they are told otherwise. */
        private static final int DEFAULT_BYTES = 1 << 20;

        private static final int MAX_BYTES = 16 << 20;

        /** A request for 0 bytes gets the default. */
        public static ReadLimits of(int requestedBytes, Isolation isolation) {
            RefusedException.require(requestedBytes >= 0, "max_bytes cannot be negative");
            return new ReadLimits(
                    requestedBytes == 0 ? DEFAULT_BYTES : Math.min(requestedBytes, MAX_BYTES), isolation, "");
        }

        public ReadLimits from(String clientRack) {
            return new ReadLimits(maxBytes, isolation, clientRack);
        }

        FetchLimits waiting(int maxWaitMs) {
            return new FetchLimits(
                    maxWaitMs, 1, maxBytes, isolation, rack.isEmpty() ? ReadSource.LEADER : ReadSource.ANY_REPLICA);
        }
    }

    CompletableFuture<Outcome<Appended>> append(CallScope call, BatchWrite write, int timeoutMs);

    /** Answers in the order of the positions, as soon as any has records or is refused. The records are on the heap, and added to the charge. */
    CompletableFuture<List<Outcome<BatchRead>>> fetch(
            CallScope call, List<ReadPosition> positions, int maxWaitMs, ReadLimits limits, ClientMemory.Charge charge);

    CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallScope call, PartitionId partition, long timestampMs, Isolation isolation);
}
