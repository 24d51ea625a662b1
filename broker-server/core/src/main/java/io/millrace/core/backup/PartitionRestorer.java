package io.millrace.core.backup;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.backup.proto.RestoreReport;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.metadata.image.RestoreState;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.store.ObjectStores;
import io.millrace.replication.Leader;
import io.millrace.replication.tiering.PartitionCut;
import io.millrace.runtime.Loop;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.producer.ActiveProducer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills one partition from a cut, for as long as this broker leads it in one epoch. The log's end is all the progress that
 * there is, so any later leader goes on from its own. It runs on the partition's shard.
 */
final class PartitionRestorer {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionRestorer.class);
    private static final long RETRY_MS = 1000;
    private static final long UPLOAD_WAIT_MS = 200;
    private static final int TIMEOUT_MS = 30_000;

    /** A tiered topic may be larger than the disks, so its restore waits for its uploads beyond this. */
    private static final long MAX_UPLOAD_LAG_BYTES = 2L << 30;

    private final RemoteStorage storage;
    private final ConcurrencyLimit reads;
    private final LeaderHandle handle;
    private final Leader leader;
    private final CutReader reader;
    private final RestoreState restore;
    private volatile long committedOffset;
    private volatile boolean isFinished;
    private volatile boolean hasEnded;
    private volatile String problem = "";

    /** @param reads bounds the chunks that all partitions hold */
    PartitionRestorer(
            RemoteStorage storage,
            ConcurrencyLimit reads,
            LeaderHandle handle,
            CutReader reader,
            RestoreState restore) {
        this.storage = storage;
        this.reads = reads;
        this.handle = handle;
        this.leader = handle.leader();
        this.reader = reader;
        this.restore = restore;
    }

    /** Any thread may ask. */
    void addTo(RestoreReport.Builder report) {
        report.setCopiedBytes(report.getCopiedBytes() + reader.bytesBelow(committedOffset));
        report.setFinishedPartitions(report.getFinishedPartitions() + (isFinished ? 1 : 0));
        if (!problem.isEmpty()) {
            report.setProblem(handle.name() + ": " + problem);
        }
    }

    /** Whether it has stopped before it was finished, or its leader epoch is over. Any thread may ask. */
    boolean isStale(int leaderEpoch) {
        return hasEnded || leaderEpoch != leader.leaderEpoch();
    }

    void step() {
        RestoreState current = handle.shard().image().remote().restore();
        if (!handle.isCurrent() || !current.isRunning() || current.id() != restore.id()) {
            hasEnded = true;
            return;
        }
        ReadableLog log = leader.log();
        committedOffset = leader.highWatermark();
        PartitionCut cut = reader.cut();
        if (log.endOffset() > leader.highWatermark() && isFarAhead(log)) {
            leader.watch(this::stepLater);
        } else if (log.endOffset() < cut.endOffset()) {
            if (leader.remoteLog().isTiered() && leader.uploadLag().bytes() > MAX_UPLOAD_LAG_BYTES) {
                problem = leader.uploadLag().problem();
                loop().schedule(UPLOAD_WAIT_MS, this::step);
            } else {
                long offset = log.endOffset();
                reads.submit(() -> copyChunk(offset));
            }
        } else {
            finish(log, cut);
        }
    }

    /** One chunk is read while the one before replicates. */
    private boolean isFarAhead(ReadableLog log) {
        int limit = CutReader.CHUNK_BYTES + (CutReader.CHUNK_BYTES >> 1);
        return log.endOffset() >= reader.cut().endOffset() || log.bytesFrom(leader.highWatermark(), limit) >= limit;
    }

    /** Starts on any thread. The log stays as it is meanwhile, since nothing else appends to it. */
    private CompletableFuture<Done> copyChunk(long offset) {
        var appended = new CompletableFuture<Done>();
        Consumer<Outcome<Done>> onOutcome = outcome -> {
            appended.complete(Done.DONE);
            proceed(outcome);
        };
        storage.run(
                ObjectStores.StoreWork.RESTORE,
                () -> read(offset),
                loop(),
                batches -> onOutcome.accept(leader.appendCopied(batches)),
                failure ->
                        onOutcome.accept(Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, failure.getMessage() + ".")));
        return appended;
    }

    private ByteBuffer read(long offset) throws IOException {
        ByteBuffer batches = reader.read(offset);
        for (RecordBatch batch : RecordBatches.in(batches)) {
            batch.stamp(batch.baseOffset(), leader.leaderEpoch());
            batch.shiftProducerId(restore.producerIdShift());
        }
        return batches;
    }

    /** A transaction that was open at the cut has no commit marker in any partition, so it is aborted in all. */
    private void finish(ReadableLog log, PartitionCut cut) {
        Optional<ActiveProducer> open = log.activeProducers().stream()
                .filter(producer -> log.hasOpenTransaction(producer.id(), producer.epoch()))
                .findFirst();
        if (open.isPresent()) {
            ActiveProducer producer = open.get();
            leader.appendMarker(
                    new Marker(producer.id(), producer.epoch(), false, Math.max(0, producer.coordinatorEpoch())),
                    TIMEOUT_MS,
                    this::proceed);
        } else if (log.startOffset() < cut.startOffset()) {
            leader.deleteBefore(cut.startOffset(), TIMEOUT_MS, this::proceed);
        } else {
            isFinished = true;
        }
    }

    private void proceed(Outcome<?> outcome) {
        if (!outcome.isOk() && problem.isEmpty() && handle.isCurrent()) {
            LOG.warn("Restoring {} is held up, and is tried again: {}", handle.name(), outcome.message());
        }
        problem = outcome.message();
        loop().schedule(outcome.isOk() ? 0 : RETRY_MS, this::step);
    }

    private void stepLater() {
        loop().execute(this::step);
    }

    private Loop loop() {
        return handle.shard().loop();
    }
}
