package io.millrace.core.limits;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The queue of fetches that wait for {@link ClientMemory} before they copy records out of the log's shared mapping. New
 * fetches may fill five eighths of the budget, which is more than busy producers hold. The rest is for fetches that
 * have begun and need more, so that those can always finish.
 */
final class MemoryReservations {
    /** A reservation up to this size need not queue behind large ones. */
    private static final long MAX_OVERTAKING_BYTES = 256 << 10;

    private static final Executor LATER = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, Runnable::run);

    /** Compared by identity. */
    static final class Reservation {
        private final long bytes;
        private final long heldBytes;
        private final Runnable charge;
        private final CompletableFuture<Boolean> granted = new CompletableFuture<>();

        /** {@code heldBytes} is what the same charge holds already. */
        Reservation(long bytes, long heldBytes, Runnable charge) {
            this.bytes = bytes;
            this.heldBytes = heldBytes;
            this.charge = charge;
        }

        CompletableFuture<Boolean> granted() {
            return granted;
        }
    }

    private final long maxBytes;
    private final LongSupplier totalBytes;
    private final LongConsumer evictStalledDownTo;
    private final Deque<Reservation> begun = new ArrayDeque<>();
    private final Deque<Reservation> fresh = new ArrayDeque<>();
    /** The bytes that threads are in the middle of charging, so that two cannot both take the last room. */
    private final AtomicLong claimedBytes = new AtomicLong();

    private @Nullable Reservation nextFresh;
    private boolean takesNewest;

    /** Whether any reservation is queued, in which case a timer is set. */
    private volatile boolean isWaiting;

    MemoryReservations(long maxBytes, LongSupplier totalBytes, LongConsumer evictStalledDownTo) {
        this.maxBytes = maxBytes;
        this.totalBytes = totalBytes;
        this.evictStalledDownTo = evictStalledDownTo;
    }

    /** Takes no lock while there is room and nobody waits. */
    void add(Reservation reservation) {
        if ((!isWaiting && tryCharge(reservation)) || chargeOrQueue(reservation)) {
            reservation.granted.complete(true);
        }
    }

    private synchronized boolean chargeOrQueue(Reservation reservation) {
        boolean mayOvertake = reservation.bytes <= MAX_OVERTAKING_BYTES
                || (reservation.heldBytes > 0 ? begun.isEmpty() : next() == null);
        if (mayOvertake && tryCharge(reservation)) {
            return true;
        }
        (reservation.heldBytes > 0 ? begun : fresh).add(reservation);
        if (!isWaiting) {
            isWaiting = true;
            LATER.execute(this::makeRoom);
        }
        return false;
    }

    void cancel(Reservation reservation) {
        if (reservation.granted.complete(false)) {
            synchronized (this) {
                begun.remove(reservation);
                fresh.remove(reservation);
            }
        }
    }

    synchronized int queued() {
        return begun.size() + fresh.size() + (nextFresh == null ? 0 : 1);
    }

    /** Call it whenever memory has been released. */
    void admit() {
        while (isWaiting) {
            Reservation admitted = takeNext();
            if (admitted == null) {
                return;
            }
            admitted.granted.complete(true);
        }
    }

    private synchronized @Nullable Reservation takeNext() {
        Reservation next = next();
        if (next == null || (!next.granted.isDone() && !tryCharge(next))) {
            return null;
        }
        if (begun.isEmpty()) {
            nextFresh = null;
        } else {
            begun.remove();
        }
        return next;
    }

    /** Alternates between the oldest and the newest, so that none starves and a backlog does not delay a new fetch. */
    private @Nullable Reservation next() {
        if (!begun.isEmpty()) {
            return begun.peek();
        }
        if (nextFresh == null && !fresh.isEmpty()) {
            takesNewest = !takesNewest;
            nextFresh = takesNewest ? fresh.removeLast() : fresh.removeFirst();
        }
        return nextFresh;
    }

    private boolean tryCharge(Reservation reservation) {
        long claimedByOthers = claimedBytes.getAndAdd(reservation.bytes);
        boolean fits = totalBytes.getAsLong() + claimedByOthers <= limitBefore(reservation);
        if (fits) {
            reservation.charge.run();
        }
        claimedBytes.addAndGet(-reservation.bytes);
        return fits;
    }

    /**
     * The most that may be held for this reservation to be granted. An oversized one is granted when little else is
     * held.
     */
    private long limitBefore(Reservation reservation) {
        boolean isOrdinary = reservation.heldBytes == 0
                && reservation.bytes > MAX_OVERTAKING_BYTES
                && reservation.bytes <= maxBytes / 4;
        long limit = isOrdinary ? maxBytes / 2 + maxBytes / 8 : maxBytes - maxBytes / 8;
        return Math.max(limit - reservation.bytes, reservation.heldBytes + maxBytes / 8);
    }

    private void makeRoom() {
        admit();
        long limit;
        synchronized (this) {
            Reservation next = next();
            isWaiting = next != null;
            if (next == null) {
                return;
            }
            // Makes room for many reservations, or a long queue would advance by only one for each timer tick.
            limit = Math.min(limitBefore(next), maxBytes / 2 - maxBytes / 8);
        }
        evictStalledDownTo.accept(limit);
        LATER.execute(this::makeRoom);
    }
}
