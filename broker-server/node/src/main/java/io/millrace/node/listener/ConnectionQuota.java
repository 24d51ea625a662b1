package io.millrace.node.listener;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.net.LogRateLimiter;
import io.netty.channel.Channel;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Limits a broker's connections, over all listeners, by {@code max.connections}, heap and file descriptors.
 * Thread-safe.
 */
public final class ConnectionQuota {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionQuota.class);
    private static final int HEAP_BYTES_PER_CONNECTION = 32 << 10;
    private static final int MAX_RESERVED_FOR_BROKERS = 1024;

    private final IntSupplier configured;
    private final long reservedForBrokers;
    private final long resourceLimit;
    private final AtomicInteger open = new AtomicInteger();
    private final LogRateLimiter logLimiter = new LogRateLimiter(1);

    ConnectionQuota(IntSupplier configured) {
        this.configured = configured;
        // Half of the descriptors are for segments. A flush that found none left would take its log directory offline.
        long descriptors = fileLimit() / 2;
        reservedForBrokers = Math.min(MAX_RESERVED_FOR_BROKERS, descriptors / 8);
        resourceLimit = Math.min(
                Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CONNECTION, descriptors - 3 * reservedForBrokers);
    }

    public static long fileLimit() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Integer.MAX_VALUE;
    }

    void add(Channel connection) {
        open.incrementAndGet();
        connection.closeFuture().addListener(closed -> open.decrementAndGet());
    }

    boolean isFull() {
        return open.get() > limit();
    }

    /** Returns whether it closed the connection. Brokers have a reserve, so that clients cannot block replication. */
    boolean closeIfOverLimit(Channel connection, boolean mayBeBroker) {
        if (open.get() <= limit() + (mayBeBroker ? reservedForBrokers : 0)) {
            return false;
        }
        if (logLimiter.allowOne()) {
            LOG.warn(
                    "Closing new connections, such as the one from {}: {} are as many as {}",
                    connection.remoteAddress(),
                    limit(),
                    limit() < resourceLimit ? "max.connections allows" : "the heap and the limit on open files allow");
        }
        connection.close();
        return true;
    }

    private long limit() {
        return Math.min(configured.getAsInt(), resourceLimit);
    }
}
