package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNullElse;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.util.Arrays;
import java.util.function.Consumer;

/** Replays a partition's log into its {@link CoordinatorState}, in chunks, so that the shard's other work goes on. */
final class CoordinatorLoader {
    private static final int CHUNK_BYTES = 256 << 10;

    private final ReplicatedCoordinatorLog log;
    private final ReadableLog partitionLog;
    private final CoordinatorState state;
    private final Runnable onDone;
    private final Consumer<Exception> onFailure;
    private long offset;

    CoordinatorLoader(
            ReplicatedCoordinatorLog log, CoordinatorState state, Runnable onDone, Consumer<Exception> onFailure) {
        this.log = log;
        this.partitionLog = log.handle().leader().log();
        this.state = state;
        this.onDone = onDone;
        this.onFailure = onFailure;
    }

    /** Reads up to the log end offset, including markers that are appended during the load. */
    void loadNext() {
        offset = Math.max(offset, partitionLog.startOffset());
        if (offset >= partitionLog.endOffset()) {
            onDone.run();
            return;
        }
        IoTask warmUp = partitionLog.warmUp(offset, CHUNK_BYTES);
        if (warmUp == null) {
            readChunk();
        } else {
            // If warming the page cache fails, the read fails too, and reports it.
            log.handle()
                    .shard()
                    .offload(log.handle().name(), IoKind.READ, warmUp, failure -> log.execute(this::readChunk));
        }
    }

    private void readChunk() {
        long endOffset = partitionLog.endOffset();
        try (Lease lease =
                partitionLog.read(Math.max(offset, partitionLog.startOffset()), endOffset, CHUNK_BYTES, true)) {
            RecordBatches.in(lease.bytes()).forEach(this::replay);
            offset = lease.isEmpty() ? endOffset : lease.nextOffset();
            log.memory().checkLoadable();
        } catch (IOException e) {
            log.handle().leader().onError(e);
            onFailure.accept(e);
            return;
        } catch (InvalidBatchException
                | IllegalArgumentException
                | IllegalStateException
                | BufferUnderflowException e) {
            onFailure.accept(e);
            return;
        }
        // A timer, unlike a task, lets the shard serve its sockets first.
        log.timer(this::loadNext).set(0);
    }

    private void replay(RecordBatch batch) {

        if (batch.recordCount() == 0) {
            return;
        }
        if (batch.isControl()) {
            state.onMarker(Marker.of(batch));
            return;
        }
        long producerId = batch.isTransactional() ? batch.producerId() : CoordinatorState.NO_TRANSACTION;
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                LogRecord record = cursor.toRecord();
                if (!Arrays.equals(record.key(), CoordinatorRecord.PROBE.key())) {
                    state.replay(requireNonNullElse(record.key(), new byte[0]), record.value(), producerId);
                }
            }
        }
    }
}
