package io.millrace.core.limits;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ConcurrentMaps;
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
 * One budget for the memory that clients of every protocol make a broker hold: requests that are arriving or being
 * served, open calls, and responses not yet sent. When it runs out, the connections that have held the most for longest
 * are evicted, so a client that hoards memory or does not read cannot starve the others. Thread-safe.
 */
public final class ClientMemory {
    /**
     * This much of each account is not counted. {@code max.connections} bounds the sum, and evicting would free too
     * little.
     */
    public static final long SMALL_BYTES = 16 << 10;

    /** Heap bytes count double, since the heap must hold the broker's own state as well. */
    public static final int HEAP_WEIGHT = 2;

    private static final int LARGE_PART = 16;

    /** Added to every account's age, so that among new holders the largest is evicted. */
    private static final long AGE_BIAS_MS = 100;

    /** Without this cap, an idle client that holds little would in time be evicted first. */
    private static final long MAX_AGE_MS = 10_000;

    /** A client that has released nothing for this long is evicted if others wait for memory. */
    private static final long STALLED_MS = 2000;

    private final long scarceBytes;
    private final long maxBytes;
    private final Map<ScheduledExecutorService, LoopClock> clocks = new ConcurrentHashMap<>();
    private final AtomicLong totalBytes = new AtomicLong();

    /** What closed accounts have yet to release. */
    private final AtomicLong leavingBytes = new AtomicLong();

    private final LongAdder evictions = new LongAdder();
    private final Set<Account> accounts = ConcurrentHashMap.newKeySet();
    private final MemoryReservations reservations;

    ClientMemory(long scarceBytes, long maxBytes) {
        this.scarceBytes = scarceBytes;
        this.maxBytes = maxBytes;

        this.reservations = new MemoryReservations(maxBytes, totalBytes::get, limit -> evictDownTo(limit, STALLED_MS));
    }

    /** Requests and responses are mostly in direct memory, whose default limit equals the maximum heap. */
    public static ClientMemory of(NodeConfig config) {
        long maxBytes = Runtime.getRuntime().maxMemory() / 2;
        long configured = config.get(BrokerSettings.QUEUED_MAX_REQUEST_BYTES);
        return new ClientMemory(configured > 0 ? configured : maxBytes / 2, maxBytes);
    }

    /** While this is true, a connection or stream with requests in flight should stop reading. */
    public boolean isScarce() {
        return totalBytes.get() > scarceBytes;
    }

    public long heldBytes() {
        return totalBytes.get();
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** Above this, memory {@link #isScarce}. */
    public long scarceBytes() {
        return scarceBytes;
    }

    /** How many fetches wait for memory. */
    public int waitingFetches() {
        return reservations.queued();
    }

    /** How many connections and calls have been evicted. */
    public long evictions() {
        return evictions.sum();
    }

    /** {@code evict} runs on the loop, at most once, and is given the reason. */
    public Account open(ScheduledExecutorService loop, Consumer<String> evict) {
        return open(loop, ConcurrentMaps.getOrCompute(clocks, loop, absent -> new LoopClock(loop, MAX_AGE_MS)), evict);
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

        /** The bytes that the client can keep held for as long as it likes. Only these age. */
        private volatile long keptBytes;

        /** The mean time at which the account took those bytes, or when it last released some. */
        private volatile long sinceMs;

        private volatile boolean isLeaving;

        private Account(Executor loop, LongSupplier clockMs, Consumer<String> onEvicted) {
            this.clockMs = clockMs;
            this.loop = loop;
            this.onEvicted = onEvicted;
        }

        /** Sets the bytes that the account holds apart from its charges. */
        public void hold(long bytes) {
            own.set(bytes);
        }

        public boolean tryHold(long bytes) {
            return own.trySet(bytes);
        }

        /** For memory that stays held until the client sends the rest, reads, or ends its call. */
        public Charge newCharge() {
            return new Charge(this, true);
        }

        /**
         * For memory that waits only for the broker, such as a write. It does not age, since the client is not the
         * cause.
         */
        public Charge newWorkCharge() {
            return new Charge(this, false);
        }

        /** The account's bytes count until they are released, but no other client is evicted for them. */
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
                // The loop is shutting down, which closes the connection anyway.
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

        /** For memory that is allocated already. After {@link #close} it does nothing. */
        public void set(long newBytes) {
            long change = change(before -> newBytes);
            if (change < 0) {
                reservations.admit();
            } else if (change > 0 && totalBytes.get() > maxBytes && account.heldBytes > SMALL_BYTES) {
                evictDownTo(maxBytes, 0);
            }
        }

        /**
         * Like {@link #set}, ahead of an allocation, but changes nothing if there is no room. Only small accounts may
         * exceed the budget while evicted clients are still releasing theirs.
         */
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
                // Makes room for the client's retry.
                evictDownTo(maxBytes - moreBytes, STALLED_MS);
            }
            return fits;
        }

        /**
         * Adds the bytes once there is room, and completes on any thread. Gives false if they exceed the whole budget,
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

        /**
         * Releases all bytes for the response that is charged next. Waiting reservations are admitted only at
         * {@link #close}.
         */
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
