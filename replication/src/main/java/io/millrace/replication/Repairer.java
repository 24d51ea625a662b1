package io.millrace.replication;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.replication.proto.Repair;
import io.millrace.replication.proto.RepairReply;
import io.millrace.replication.proto.RepairRequest;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.RepairRead;
import io.millrace.storage.SegmentRepair;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.segment.LogChangedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repairs a replica's damaged segments with batches from other replicas, and serves their repairs in turn. Only a
 * leader gives offsets up, once no other replica can have them.
 */
final class Repairer {
    /** How long a leader waits for a replica that does not reply. Consumers wait at the damaged batch meanwhile. */
    static final long MAX_WAIT_MS = 600_000;

    private static final Logger LOG = LoggerFactory.getLogger(Repairer.class);
    private static final long REVIEW_MS = 100;
    private static final long REPEAT_MS = 2000;
    private static final long REPLY_TIMEOUT_MS = 10_000;
    private static final long RETRY_DELAY_MS = 5000;

    /** The other replicas, as a role reaches them. */
    interface Sources {
        /** The ids of the brokers that may have an intact copy. */
        List<Integer> ids();

        /** Returns false if that replica cannot be asked now. */
        boolean ask(int id, RepairRequest request);

        /** Whether offsets that no replica has may be given up. Only a leader may. */
        boolean mayGiveUp();

        /** Has the replicas delete their segments below an offset, if the object store has those records. Returns whether it has. */
        default boolean dropInFavourOfStore(long endOffset) {
            return false;
        }

        /** Called when the batches that a replica sent do not fit into this log. */
        default void onMismatch() {}
    }

    private final EpochContext context;
    private final PartitionLog log;
    private final Sources sources;
    private final DeadlineTimer timer;
    private final Set<Integer> asked = new HashSet<>();
    private final Map<Integer, Long> lackingUntil = new HashMap<>();
    private @Nullable SegmentRepair repair;
    private long wantedSinceMs;
    private long askedMs;
    private long damagedSinceMs = -1;
    private int readsUnderWay;

    /** A step of the repair is on the I/O pool, or the repair backs off after a failure. */
    private boolean isBusy;

    private boolean isClosed;

    Repairer(EpochContext context, Sources sources) {
        this.context = context;
        this.log = context.log();
        this.sources = sources;
        this.timer = context.newTimer(this::review);
    }

    /** Takes the next step, if there is damage. */
    void review() {
        if (isClosed || isBusy) {
            return;
        }
        context.replica().reviewHealth();
        if (!log.damage().exists()) {
            damagedSinceMs = -1;
            if (repair != null) {
                end(repair);
            }
            return;
        }
        damagedSinceMs = damagedSinceMs < 0 ? context.nowMs() : damagedSinceMs;
        timer.checkWithin(REVIEW_MS);
        if (repair == null) {
            begin();
        } else {
            seek(repair);
        }
    }

    void onMessage(int peerId, Repair message, Consumer<RepairReply> reply) {
        if (message.hasRequest()) {
            serve(message.getRequest(), reply);
        } else if (repair != null && !isBusy && !isClosed && message.getReply().getOffset() == repair.wantedOffset()) {
            take(repair, peerId, message.getReply());
        }
    }

    void close() {
        isClosed = true;
        timer.cancel();
        if (repair != null) {
            repair.cancel();
            if (!isBusy) {
                end(repair);
            }
        }
    }

    private void begin() {
        if (context.replica().hasRepairDraft()) {
            return; // An earlier role's repair has yet to remove its file.
        }
        try {
            repair = log.damage().beginRepair();
        } catch (IOException e) {
            backOff(e);
            return;
        }
        context.flusher().onAppended();
        if (repair != null) {
            context.replica().setHasRepairDraft(true);
            step(repair, repair::start);
        }
    }

    private void seek(SegmentRepair current) {
        long nowMs = context.nowMs();
        List<Integer> awaited = sources.ids().stream()
                .filter(id -> !lackingUntil.containsKey(id))
                .toList();
        long nextCopy = lackingUntil.values().stream().reduce(current.wantedEndOffset(), Math::min);
        if (nextCopy <= log.startOffset()) {
            step(current, () -> current.giveUp(nextCopy));
            return;
        }
        if (nowMs - askedMs >= REPEAT_MS) {
            askedMs = nowMs;
            asked.clear();
        }
        var request = RepairRequest.newBuilder()
                .setOffset(current.wantedOffset())
                .setEndOffset(current.wantedEndOffset())
                .setMinCleanedOffset(minCleanedOffset(current.wantedOffset()))
                .build();
        // A leader that lacks the batches is repairing them too, so a follower goes on asking.
        for (int id : sources.mayGiveUp() ? awaited : sources.ids()) {
            if (!asked.contains(id) && sources.ask(id, request)) {
                asked.add(id);
            }
        }
        boolean isOverdue = nowMs - damagedSinceMs >= MAX_WAIT_MS
                && (Collections.disjoint(asked, awaited) || nowMs - wantedSinceMs >= REPLY_TIMEOUT_MS);
        if (sources.mayGiveUp()
                && (awaited.isEmpty() || isOverdue)
                && !sources.dropInFavourOfStore(current.wantedEndOffset())) {
            step(current, () -> current.giveUp(nextCopy));
        }
    }

    /** Only a log that is being compacted can catch up with the purged offset. */
    private long minCleanedOffset(long wantedOffset) {
        long purgedOffset = log.flags().purgedOffset();
        return wantedOffset < purgedOffset
                        && context.policy().compacts()
                        && context.cleanerLimits().compactionEnabled()
                ? purgedOffset
                : 0;
    }

    private void take(SegmentRepair current, int peerId, RepairReply reply) {
        if (reply.getBatches().isEmpty()) {
            lackingUntil.put(peerId, Math.max(reply.getLackingUntil(), reply.getOffset() + 1));
            review();
            return;
        }
        // The message's buffer is freed once this method returns.
        ByteBuffer batches = ByteBuffer.wrap(reply.getBatches().toByteArray());
        step(current, () -> {
            if (!current.accept(batches)) {
                context.loop().execute(this::onMismatch);
            }
        });
    }

    private void onMismatch() {
        if (!isClosed) {
            sources.onMismatch();
        }
    }

    private void step(SegmentRepair current, IoTask task) {
        isBusy = true;
        long wanted = current.wantedOffset();
        boolean isFirst = !current.hasStarted();
        context.replica().runConcurrently(task, failure -> {
            isBusy = false;
            if (isClosed || failure.isPresent()) {
                end(current);
                failure.filter(cause -> !isClosed && !(cause instanceof LogChangedException))
                        .ifPresent(this::backOff);
            } else if (current.isFinished()) {
                install(current);
            } else {
                if (isFirst || current.wantedOffset() != wanted) {
                    forgetReplies();
                }
                review();
            }
        });
    }

    private void forgetReplies() {
        wantedSinceMs = context.nowMs();
        askedMs = wantedSinceMs;
        asked.clear();
        lackingUntil.clear();
    }

    private void install(SegmentRepair finished) {
        IoTask commit;
        try {
            commit = log.damage().install(finished);
        } catch (IOException e) {
            end(finished);
            backOff(e);
            return;
        }
        if (commit == null) {
            end(finished);
            return;
        }
        isBusy = true;
        context.integrity().onLostOffsets(finished.lostOffsets());
        context.replica().persist(commit, () -> {
            LOG.info(
                    "A damaged segment of {} is repaired, and {} offset(s) were lost",
                    context.name(),
                    finished.lostOffsets());
            isBusy = false;
            end(finished);
        });
    }

    private void end(SegmentRepair ended) {
        repair = null;
        context.replica().runInOrder(ended::close, failure -> context.replica().setHasRepairDraft(false));
    }

    private void backOff(IOException cause) {
        LOG.error("Repairing {} failed; retrying in {} ms: {}", context.name(), RETRY_DELAY_MS, cause.toString());
        context.replica().onRepairError(cause);
        isBusy = true;
        context.loop().schedule(RETRY_DELAY_MS, () -> {
            isBusy = false;
            review();
        });
    }

    private void serve(RepairRequest request, Consumer<RepairReply> send) {
        boolean isTooDirty = request.getOffset() < log.endOffset()
                && log.compactor().cleanedOffset() < request.getMinCleanedOffset();
        if (isClosed || isTooDirty || readsUnderWay > sources.ids().size()) {
            return;
        }
        RepairRead read = log.damage().readForRepair(request.getOffset(), request.getEndOffset());
        readsUnderWay++;
        context.replica().runConcurrently(read, failure -> {
            readsUnderWay--;
            if (isClosed) {
                return;
            }
            failure.ifPresentOrElse(
                    context.replica()::onError,
                    () -> send.accept(RepairReply.newBuilder()
                            .setOffset(request.getOffset())
                            .setLackingUntil(read.lackingUntil())
                            .setBatches(ByteString.copyFrom(read.batches().stream()
                                    .map(batch -> UnsafeByteOperations.unsafeWrap(batch.bytes()))
                                    .toList()))
                            .build()));
        });
    }
}
