package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One long poll of a {@link FetchSubscription}, on the reader's loop. It asks the shards for reports, and parks until they
 * add up to {@code fetch.min.bytes}. A shard reads at once if its records surely fit; otherwise it reports their size, and
 * this class divides the byte limit. So nothing is read that cannot be sent.
 */
final class PendingFetch {
    private static final Comparator<FetchSlot> IN_ORDER = Comparator.comparingLong(slot -> slot.order);

    private final FetchSubscription subscription;
    private final FetchLimits limits;
    private final Consumer<List<FetchSlot>> onComplete;
    private final List<FetchSlot> reported = new ArrayList<>();
    private final DeadlineTimer deadline;

    /** Whoever clears it, a shard or the deadline, resumes the fetch. */
    private final AtomicBoolean isParked = new AtomicBoolean();

    private volatile boolean isExpired;
    private int awaitedShards;
    private boolean isFull;
    private boolean isCancelled;

    /** {@code onComplete} gets the slots that have a report, in their order. */
    PendingFetch(FetchSubscription subscription, FetchLimits limits, Consumer<List<FetchSlot>> onComplete) {
        this.subscription = subscription;
        this.limits = limits;
        this.onComplete = onComplete;
        this.deadline = new DeadlineTimer(subscription.loop(), this::expire);
        this.isExpired = limits.maxWaitMs() <= 0 || limits.minBytes() <= 0;
    }

    FetchLimits limits() {
        return limits;
    }

    void start() {
        poll(ShardSubscription::hasReports, limits.maxBytes());
    }

    void cancel() {
        isCancelled = true;
        isParked.set(false);
        deadline.close();
        reported.forEach(slot -> requireNonNull(slot.report).close());
    }

    /** Any thread may ask whether reading is likely to end the fetch. */
    boolean isReadDue() {
        return isExpired || subscription.availableBytes() >= limits.minBytes();
    }

    /** For a shard with news. If it returns true, the shard must call {@link #onWakeUp}. */
    boolean tryUnpark() {
        return isParked.get() && isParked.compareAndSet(true, false);
    }

    /** Called on a shard that has unparked this fetch. */
    void onWakeUp(ShardSubscription from, List<PartitionReport> reports) {
        subscription.loop().execute(() -> {
            if (take(reports)) {
                long readBytes = FetchedRecords.sizeOf(
                        reports.stream().map(PartitionReport::result).toList());
                poll(part -> !part.equals(from) && part.hasReports(), (int) Math.max(0, limits.maxBytes() - readBytes));
            }
        });
    }

    /** Called on a shard that was asked. */
    void onAnswer(List<PartitionReport> reports) {
        subscription.loop().execute(() -> {
            if (take(reports) && --awaitedShards == 0) {
                proceed();
            }
        });
    }

    private void poll(Predicate<ShardSubscription> isWanted, int roomBytes) {
        var asked = new ArrayList<ShardSubscription>();
        for (ShardSubscription part : subscription.parts()) {
            if (part.hasMoves() || isWanted.test(part)) {
                asked.add(part);
            }
        }
        awaitedShards = asked.size();
        asked.forEach(part -> part.poll(this, roomBytes / asked.size()));
        if (asked.isEmpty()) {
            proceed();
        }
    }

    private boolean take(List<PartitionReport> reports) {
        if (isCancelled) {
            reports.forEach(PartitionReport::close);
            return false;
        }
        for (PartitionReport report : reports) {
            FetchSlot slot = report.slot();
            if (slot.report == null) {
                reported.add(slot);
            } else {
                slot.report.close();
            }
            slot.report = report;
            slot.assumed = report.assumed();
        }
        return true;
    }

    private void proceed() {
        if (isEnough()) {
            reported.sort(IN_ORDER);
            if (readWhatFits()) {
                return;
            }
            if (isEnough()) {
                deadline.close();
                onComplete.accept(reported);
                return;
            }
        }
        if (!deadline.isSet()) {
            deadline.set(limits.maxWaitMs());
        }
        // The sizes were too high. No lease is kept during the wait, so the shards must go back to the reader's
        // positions.
        reported.forEach(FetchSlot::syncPosition);
        if (hasPart(ShardSubscription::hasMoves)) {
            poll(ShardSubscription::hasChanged, limits.maxBytes());
            return;
        }
        isParked.set(true);
        // A shard that changed just before cannot have unparked this fetch.
        if (hasPart(part -> part.shouldWake(this)) && tryUnpark()) {
            poll(ShardSubscription::hasReports, limits.maxBytes());
        }
    }

    private boolean hasPart(Predicate<ShardSubscription> condition) {
        for (ShardSubscription part : subscription.parts()) {
            if (condition.test(part)) {
                return true;
            }
        }
        return false;
    }

    private boolean isEnough() {
        long bytes = 0;
        for (FetchSlot slot : reported) {
            PartitionReport report = requireNonNull(slot.report);
            if (FetchedRecords.endsWait(report.result())) {
                return true;
            }
            bytes += report.countedBytes();
        }
        return isExpired || (isFull && bytes > 0) || bytes >= limits.minBytes();
    }

    /**
     * Divides the byte limit in the slots' order, and returns whether any shard was asked to read. Sizes that are reported
     * may be too high, so a slot that might not fit waits until the reads before it are done.
     */
    private boolean readWhatFits() {
        var reads = new LinkedHashMap<ShardSubscription, List<ShardRead.Wanted>>();
        int takenBytes = 0;
        for (FetchSlot slot : reported) {
            PartitionReport report = requireNonNull(slot.report);
            if (!report.result().isOk()) {
                continue;
            }
            FetchedRecords records = report.result().value();
            int roomBytes = Math.max(0, limits.maxBytes() - takenBytes);
            int bytes = Math.max(report.unreadBytes(), records.sizeInBytes());
            if (bytes > roomBytes && !reads.isEmpty()) {
                break;
            }
            if (report.unreadBytes() == 0) {
                records.trim(Math.max(0, Math.min(roomBytes, slot.position.maxBytes())), takenBytes == 0);
                takenBytes += records.sizeInBytes();
            } else if (takenBytes == 0 || (!isFull && roomBytes > 0)) {
                var wanted = new ShardRead.Wanted(slot.watched, Math.min(bytes, roomBytes), takenBytes == 0);
                reads.computeIfAbsent(slot.part, part -> new ArrayList<>()).add(wanted);
                takenBytes += wanted.maxBytes();
                if (bytes > roomBytes) {
                    isFull = true;
                    break;
                }
            }
        }
        awaitedShards = reads.size();
        reads.forEach((part, wanted) -> part.read(this, wanted));
        return !reads.isEmpty();
    }

    private void expire() {
        isExpired = true;
        if (tryUnpark()) {
            poll(ShardSubscription::hasReports, limits.maxBytes());
        }
    }
}
