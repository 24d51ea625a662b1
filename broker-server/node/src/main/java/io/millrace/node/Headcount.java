package io.millrace.node;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.security.Complaints;
import io.netty.channel.Channel;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts a broker's connections, over all listeners, against what it can afford. Thread-safe. */
final class Headcount {
    private static final Logger LOG = LoggerFactory.getLogger(Headcount.class);
    private static final int HEAP_BYTES_PER_CONNECTION = 32 << 10;
    private static final int MAX_SEATS_FOR_BROKERS = 1024;

    private final IntSupplier configured;
    private final long seatsForBrokers;
    private final long affordable;
    private final AtomicInteger open = new AtomicInteger();
    private final Complaints complaints = new Complaints(1);

    Headcount(IntSupplier configured) {
        this.configured = configured;
        // Half of the descriptors are for segments. A flush that found none left would take its directory offline.
        long descriptors = fileLimit() / 2;
        seatsForBrokers = Math.min(MAX_SEATS_FOR_BROKERS, descriptors / 8);
        affordable = Math.min(
                Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CONNECTION, descriptors - 3 * seatsForBrokers);
    }

    static long fileLimit() {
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

    /** Closes the connection if it is one too many. Clients must not be able to crowd out replication. */
    boolean turnAway(Channel connection, boolean mayBeBroker) {
        if (open.get() <= limit() + (mayBeBroker ? seatsForBrokers : 0)) {
            return false;
        }
        if (complaints.allowOne()) {
            LOG.warn(
                    "Closing new connections, such as the one from {}: {} are as many as {}",
                    connection.remoteAddress(),
                    limit(),
                    limit() < affordable ? "max.connections allows" : "the heap and the limit on open files allow");
        }
        connection.close();
        return true;
    }

    private long limit() {
        return Math.min(configured.getAsInt(), affordable);
    }
}
