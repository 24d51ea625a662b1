package io.millrace.metadata.runtime;

import io.grpc.ManagedChannel;
import io.millrace.metadata.Address;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Opens gRPC channels to other nodes. Close it before its event loops stop: a channel uses them until it has ended,
 * which may be well after it was shut down.
 */
public final class Connector implements AutoCloseable {
    private static final long CLOSE_TIMEOUT_SECONDS = 2;

    private final EventLoopGroup loops;
    private final List<ManagedChannel> channels = new ArrayList<>();
    private boolean closed;

    public Connector(EventLoopGroup loops) {
        this.loops = loops;
    }

    /** The caller shuts the channel down when it is done with it. After {@link #close}, calls on it fail at once. */
    public synchronized ManagedChannel connect(Address address) {
        ManagedChannel channel = Transport.channelTo(address, loops).build();
        if (closed) {
            return channel.shutdownNow();
        }
        channels.removeIf(ManagedChannel::isTerminated);
        channels.add(channel);
        return channel;
    }

    /** Blocks until every channel has ended, so it must not run on one of the loops. */
    @Override
    public void close() {
        List<ManagedChannel> open = refuseMore();
        open.forEach(ManagedChannel::shutdownNow);
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(CLOSE_TIMEOUT_SECONDS);
        try {
            for (ManagedChannel channel : open) {
                channel.awaitTermination(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized List<ManagedChannel> refuseMore() {
        closed = true;
        return List.copyOf(channels);
    }
}
