package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNullElse;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.storage.IoTask;
import io.millrace.storage.Lease;
import io.millrace.storage.PartitionLog;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.util.Arrays;
import java.util.function.Consumer;

/** Feeds a partition's log to its state, a piece at a time, so that the shard's other work goes on. */
final class LogReplay {
    private static final int PIECE_BYTES = 256 << 10;

    private final Journal journal;
    private final PartitionLog log;
    private final CoordinatedState state;
    private final Runnable onDone;
    private final Consumer<Exception> onFailure;
    private long offset;

    LogReplay(Journal journal, CoordinatedState state, Runnable onDone, Consumer<Exception> onFailure) {
        this.journal = journal;
        this.log = journal.seat().leader().log();
        this.state = state;
        this.onDone = onDone;
        this.onFailure = onFailure;
    }

    /** Reads to the very end, markers that arrive meanwhile included. */
    void proceed() {
        offset = Math.max(offset, log.startOffset());
        if (offset >= log.endOffset()) {
            onDone.run();
            return;
        }
        IoTask warmUp = log.warmUp(offset, PIECE_BYTES);
        if (warmUp == null) {
            readPiece();
        } else {
            // A failure to warm up is met again by the read.
            journal.seat().shard().offload(warmUp, failure -> journal.execute(this::readPiece));
        }
    }

    private void readPiece() {
        long endOffset = log.endOffset();
        try (Lease lease = log.read(Math.max(offset, log.startOffset()), endOffset, PIECE_BYTES, true)) {
            RecordBatches.in(lease.bytes()).forEach(this::replay);
            offset = lease.isEmpty() ? endOffset : lease.nextOffset();
            journal.memory().checkLoadable();
        } catch (IOException e) {
            journal.seat().leader().onError(e);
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
        journal.alarm(this::proceed).set(0);
    }

    private void replay(RecordBatch batch) {

        if (batch.recordCount() == 0) {
            return;
        }
        if (batch.isControl()) {
            state.onMarker(Marker.of(batch));
            return;
        }
        long producerId = batch.isTransactional() ? batch.producerId() : CoordinatedState.NO_TRANSACTION;
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                LogRecord record = cursor.toRecord();
                if (!Arrays.equals(record.key(), Entry.PROBE.key())) {
                    state.replay(requireNonNullElse(record.key(), new byte[0]), record.value(), producerId);
                }
            }
        }
    }
}
