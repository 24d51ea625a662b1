package io.millrace.core.limits;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Readers that wait for memory before they copy records out of the log, whose mapping they all share until then. New
 * readers fill five eighths of the budget, which is more than busy writers do. The rest is for those that have begun and need more, so that they can always end.
 */
final class MemoryReservations {
    /** Up to this size a reader need not wait behind large ones. */
    private static final long MAX_OVERTAKING_BYTES = 256 << 10;

    private static final Executor LATER = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, Runnable::run);

    /** Compared by identity. */
    static final class Reservation {
        private final long bytes;
        private final long heldBytes;
        private final Runnable charge;
        private final CompletableFuture<Boolean> granted = new CompletableFuture<>();

        /** {@code heldBytes} is what its reader has already. */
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
    private @Nullable Reservation nextFresh;
    private boolean takesNewest;

    /** Whether anyone waits, and so a timer is set. */
    private volatile boolean isWaiting;

    MemoryReservations(long maxBytes, LongSupplier totalBytes, LongConsumer evictStalledDownTo) {
        this.maxBytes = maxBytes;
        this.totalBytes = totalBytes;
        this.evictStalledDownTo = evictStalledDownTo;
    }

    void add(Reservation reservation) {
        synchronized (this) {
            boolean mayOvertake = reservation.bytes <= MAX_OVERTAKING_BYTES
                    || (reservation.heldBytes > 0 ? begun.isEmpty() : next() == null);
            if (!mayOvertake || !tryCharge(reservation)) {
                (reservation.heldBytes > 0 ? begun : fresh).add(reservation);
                if (!isWaiting) {
                    isWaiting = true;
                    LATER.execute(this::makeRoom);
                }
                return;
            }
        }
        reservation.granted.complete(true);
    }

    void cancel(Reservation reservation) {
        if (reservation.granted.complete(false)) {
            synchronized (this) {
                begun.remove(reservation);
                fresh.remove(reservation);
            }
        }
    }

    /** Call it whenever memory has been let go of. */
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

    /** The oldest and the newest take turns: none starves, and a flood of readers does not hold up a latecomer. */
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
        boolean fits = totalBytes.getAsLong() <= limitBefore(reservation);
        if (fits) {
            reservation.charge.run();
        }
        return fits;
    }

    /** One that is too large for its limit goes when little else is held. */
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
            // Room for many, or a long queue would move by one reader for each look.
            limit = Math.min(limitBefore(next), maxBytes / 2 - maxBytes / 8);
        }
        evictStalledDownTo.accept(limit);
        LATER.execute(this::makeRoom);
    }
}
