package io.millrace.core.limits;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One budget for what clients of every protocol make a broker hold: requests that are arriving or being served, open
 * calls, and replies not yet taken. When it runs out, those who have held the most for longest are cut off, so that a
 * client that hoards or does not read costs the others nothing. Thread-safe.
 */
public final class ClientMemory {
    /** So much of each account is not counted. The limit on connections bounds it, and cutting those off would free too little. */
    public static final long SMALL_BYTES = 16 << 10;

    /** The heap counts double: it has the broker's own state to hold as well. */
    public static final int HEAP_WEIGHT = 2;

    private static final int LARGE_PART = 16;

    /** Added to every age, so that among fresh holders the largest goes. */
    private static final long AGE_BIAS_MS = 100;

    /** Or an idle client that holds little would in time go first. */
    private static final long MAX_AGE_MS = 10_000;

    /** A client that has let go of nothing for so long is cut off if others wait for memory. */
    private static final long STALLED_MS = 2000;

    private final long scarceBytes;
    private final long maxBytes;
    private final Map<ScheduledExecutorService, LoopClock> clocks = new ConcurrentHashMap<>();
    private final AtomicLong totalBytes = new AtomicLong();

    /** What closed accounts have yet to let go of. */
    private final AtomicLong leavingBytes = new AtomicLong();

    private final LongAdder evictions = new LongAdder();
    private final Set<Account> accounts = ConcurrentHashMap.newKeySet();
    private final MemoryReservations reservations;

    ClientMemory(long scarceBytes, long maxBytes) {
        this.scarceBytes = scarceBytes;
        this.maxBytes = maxBytes;

        this.reservations = new MemoryReservations(maxBytes, totalBytes::get, limit -> evictDownTo(limit, STALLED_MS));
    }

    /** The JVM allows as much outside the heap, where requests and replies lie, as inside. */
    public static ClientMemory of(NodeConfig config) {
        long maxBytes = Runtime.getRuntime().maxMemory() / 2;
        long configured = config.get(BrokerSettings.QUEUED_MAX_REQUEST_BYTES);
        return new ClientMemory(configured > 0 ? configured : maxBytes / 2, maxBytes);
    }

    /** While it holds, a connection or stream that has requests under way should read no more. */
    public boolean isScarce() {
        return totalBytes.get() > scarceBytes;
    }

    public long heldBytes() {
        return totalBytes.get();
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** How many connections and calls have been cut off. */
    public long evictions() {
        return evictions.sum();
    }

    /** {@code evict} runs on the loop, at most once, and is given the reason. */
    public Account open(ScheduledExecutorService loop, Consumer<String> evict) {
        return open(loop, clocks.computeIfAbsent(loop, absent -> new LoopClock(loop, MAX_AGE_MS)), evict);
    }

    Account open(Executor loop, LongSupplier clockMs, Consumer<String> evict) {
        var account = new Account(loop, clockMs, evict);
        accounts.add(account);
        return account;
    }

    /** For memory that no client holds for long, and that is taken only while it is not scarce. */
    public Charge unowned() {
        return unownedAccount().newCharge();
    }

    /** For the broker's own calls, which count towards the budget and are never evicted. */
    public Account unownedAccount() {
        return new Account(Runnable::run, () -> 0, reason -> {});
    }

    private synchronized void evictDownTo(long limitBytes, long minAgeMs) {
        while (totalBytes.get() - leavingBytes.get() > limitBytes) {
            Account worst = accounts.stream()
                    .filter(account -> account.heldBytes > SMALL_BYTES && account.ageMs() >= minAgeMs)
                    .max(Comparator.comparingLong(
                            account -> account.heldBytes * AGE_BIAS_MS + account.keptBytes * account.ageMs()))
                    .orElse(null);
            if (worst == null) {
                return;
            }
            worst.evict();
        }
    }

    /** What one connection or call holds. */
    public final class Account {
        private final Executor loop;
        private final LongSupplier clockMs;
        private final Consumer<String> onEvicted;
        private final Charge own = newCharge();
        private volatile long heldBytes;

        /** The part that the client can keep for as long as it likes. Only that ages. */
        private volatile long keptBytes;

        /** The mean time at which it took those bytes, or when it last let go of some. */
        private volatile long sinceMs;

        private volatile boolean isLeaving;

        private Account(Executor loop, LongSupplier clockMs, Consumer<String> onEvicted) {
            this.clockMs = clockMs;
            this.loop = loop;
            this.onEvicted = onEvicted;
        }

        /** Sets the amount that it holds besides its charges. */
        public void hold(long bytes) {
            own.set(bytes);
        }

        public boolean tryHold(long bytes) {
            return own.trySet(bytes);
        }

        /** For what stays until the client sends the rest, reads, or ends its call. */
        public Charge newCharge() {
            return new Charge(this, true);
        }

        /** For what waits only for the broker, such as a write. The client is not to blame if that takes long. */
        public Charge newWorkCharge() {
            return new Charge(this, false);
        }

        /** What it still holds counts until it is let go, but nobody is cut off for it. */
        public synchronized void close() {
            if (accounts.remove(this)) {
                isLeaving = true;
                leavingBytes.addAndGet(countedBytes());
            }
        }

        private long ageMs() {
            return keptBytes <= SMALL_BYTES ? 0 : Math.min(MAX_AGE_MS, clockMs.getAsLong() - sinceMs);
        }

        private synchronized void add(long change, boolean isKept) {
            if (isKept && keptBytes + change > SMALL_BYTES) {
                long nowMs = clockMs.getAsLong();
                sinceMs = change < 0 || keptBytes <= SMALL_BYTES
                        ? nowMs
                        : nowMs - ageMs() * keptBytes / (keptBytes + change);
            }
            keptBytes += isKept ? change : 0;
            long before = countedBytes();
            heldBytes += change;
            long counted = countedBytes() - before;
            if (counted != 0) {
                totalBytes.addAndGet(counted);
                if (isLeaving) {
                    leavingBytes.addAndGet(counted);
                }
            }
        }

        private long countedBytes() {
            return Math.max(0, heldBytes - SMALL_BYTES);
        }

        private void evict() {
            String reason = "it has held " + heldBytes + " bytes for " + ageMs()
                    + " ms, the most of all, and clients may hold only " + maxBytes + " together";
            close();
            evictions.increment();
            try {
                loop.execute(() -> onEvicted.accept(reason));
            } catch (RejectedExecutionException stopping) {
                // Its connection has closed with the loop.
            }
        }
    }

    /** One part of what an account holds. */
    public final class Charge implements AutoCloseable {
        private final Account account;
        private final boolean isKept;
        private long bytes;
        private boolean isClosed;
        private MemoryReservations.@Nullable Reservation waiting;

        private Charge(Account account, boolean isKept) {
            this.account = account;
            this.isKept = isKept;
        }

        /** For memory that is taken already. After {@link #close} it does nothing. */
        public void set(long newBytes) {
            long change = change(before -> newBytes);
            if (change < 0) {
                reservations.admit();
            } else if (change > 0 && totalBytes.get() > maxBytes && account.heldBytes > SMALL_BYTES) {
                evictDownTo(maxBytes, 0);
            }
        }

        /** Like {@link #set}, ahead of an allocation, but changes nothing if there is no room. A client that holds much cannot count on what the evicted still have. */
        public boolean trySet(long newBytes) {
            long moreBytes = newBytes - bytes();
            boolean isLarge = account.heldBytes + moreBytes > maxBytes / LARGE_PART;
            long limit = isLarge ? maxBytes : maxBytes + maxBytes / 2;
            boolean fits = newBytes <= SMALL_BYTES
                    || moreBytes <= 0
                    || (!account.isLeaving && totalBytes.get() + moreBytes <= limit);
            if (fits) {
                set(newBytes);
            } else if (moreBytes <= maxBytes) {
                // So that it fits when the client tries again.
                evictDownTo(maxBytes - moreBytes, STALLED_MS);
            }
            return fits;
        }

        /**
         * Adds so much once there is room, and completes on any thread. Gives false if it is more than clients may ever hold,
         * or if the charge is closed first.
         */
        public CompletableFuture<Boolean> reserve(long moreBytes) {
            if (moreBytes == 0) {
                return completedFuture(true);
            }
            MemoryReservations.Reservation reservation;
            synchronized (this) {
                if (isClosed || bytes + moreBytes > maxBytes) {
                    return completedFuture(false);
                }
                reservation = new MemoryReservations.Reservation(
                        moreBytes, bytes, () -> change(before -> before + moreBytes));
                waiting = reservation;
            }
            reservations.add(reservation);
            return reservation.granted();
        }

        /** Lets go of all that it holds for a reply that is charged next. Those who wait get their turn at {@link #close}. */
        public void releaseForResponse() {
            change(before -> 0);
        }

        @Override
        public void close() {
            MemoryReservations.Reservation unmet;
            synchronized (this) {
                unmet = waiting;
                change(before -> 0);
                isClosed = true;
            }
            if (unmet != null) {
                reservations.cancel(unmet);
            }
            reservations.admit();
        }

        private synchronized long bytes() {
            return bytes;
        }

        private synchronized long change(LongUnaryOperator update) {
            long change = isClosed ? 0 : update.applyAsLong(bytes) - bytes;
            if (change != 0) {
                bytes += change;
                account.add(change, isKept);
            }
            return change;
        }
    }
}
