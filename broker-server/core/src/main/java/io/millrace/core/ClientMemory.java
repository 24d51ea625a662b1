package io.millrace.core;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Bounds what clients make a broker hold: requests that are arriving or being served, and replies not yet taken. When
 * it runs out, those who hold the most are cut off, so that a hoarder costs the others nothing. Thread-safe.
 */
public final class ClientMemory {
    /** The limit on connections bounds these, and cutting them off would free too little. */
    public static final long SMALL_BYTES = 16 << 10;

    private static final int LARGE_PART = 16;

    private final long scarceBytes;
    private final long maxBytes;
    private final AtomicLong totalBytes = new AtomicLong();
    private final Set<Account> accounts = ConcurrentHashMap.newKeySet();

    /** What the evicted will let go of once their loops get to it. */
    private long leavingBytes;

    ClientMemory(long scarceBytes, long maxBytes) {
        this.scarceBytes = scarceBytes;
        this.maxBytes = maxBytes;
    }

    /** The JVM allows as much outside the heap, where requests lie, as inside. */
    public static ClientMemory of(NodeConfig config) {
        long maxBytes = Runtime.getRuntime().maxMemory() / 2;
        long configured = config.get(BrokerSettings.QUEUED_MAX_REQUEST_BYTES);
        return new ClientMemory(configured > 0 ? configured : maxBytes / 2, maxBytes);
    }

    /** While it holds, a connection that has requests under way should read no more. */
    public boolean isScarce() {
        return totalBytes.get() > scarceBytes;
    }

    /** {@code evict} runs on the loop, at most once, and is given the reason. */
    public Account open(Executor loop, Consumer<String> evict) {
        var account = new Account(loop, evict);
        accounts.add(account);
        return account;
    }

    private synchronized void evictLargest() {
        while (totalBytes.get() - leavingBytes > maxBytes) {
            Account largest = accounts.stream()
                    .max(Comparator.comparingLong(account -> account.heldBytes))
                    .orElse(null);
            long bytes = largest == null ? 0 : largest.heldBytes;
            if (largest == null || bytes <= SMALL_BYTES) {
                return;
            }
            largest.close();
            leavingBytes += bytes;
            largest.loop.execute(() -> {
                largest.evict.accept("it holds " + bytes + " bytes, the most of all, and clients may hold only "
                        + maxBytes + " together");
                onLeft(bytes);
            });
        }
    }

    private synchronized void onLeft(long bytes) {
        leavingBytes -= bytes;
    }

    /** What one connection or call holds. */
    public final class Account {
        private final Executor loop;
        private final Consumer<String> evict;
        private volatile long heldBytes;

        private Account(Executor loop, Consumer<String> evict) {
            this.loop = loop;
            this.evict = evict;
        }

        /** Sets the amount. Call it on the account's loop. */
        public void hold(long bytes) {
            long change = bytes - heldBytes;
            if (change != 0) {
                heldBytes = bytes;
                if (totalBytes.addAndGet(change) > maxBytes && change > 0 && bytes > SMALL_BYTES) {
                    evictLargest();
                }
            }
        }

        /** Like {@link #hold}, ahead of an allocation. A large one cannot count on what the evicted still have. */
        public boolean tryHold(long bytes) {
            hold(bytes);
            return bytes <= maxBytes / LARGE_PART || totalBytes.get() <= maxBytes;
        }

        /** It is evicted no more, but what it holds counts until it is let go. */
        public void close() {
            accounts.remove(this);
        }
    }
}
