package io.millrace.node.listener;

import io.millrace.core.stats.ThreadStats;
import io.millrace.runtime.net.Transport;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Netty event loops that leave a connection on its loop when gRPC registers it a second time. */
public final class EventLoops extends MultiThreadIoEventLoopGroup {
    private static final long STOP_TIMEOUT_SECONDS = 5;

    public EventLoops(int threads, String name) {
        super(threads, new DefaultThreadFactory(name), Transport.ioHandlers());
    }

    public List<EventLoop> each() {
        var loops = new ArrayList<EventLoop>();
        forEach(executor -> loops.add((EventLoop) executor));
        return loops;
    }

    /** Starts each loop's thread, and waits for it. */
    public List<ThreadStats.ShardThread> threads() {
        return each().stream()
                .map(CountingLoop.class::cast)
                .map(loop -> new ThreadStats.ShardThread(
                        loop.threadProperties().id(), loop::pendingTasks, loop.handOffs::sum))
                .toList();
    }

    @Override
    public ChannelFuture register(Channel channel) {
        return channel.isRegistered() ? channel.newSucceededFuture() : super.register(channel);
    }

    /** Closes every connection that is left. */
    public void stop() {
        shutdownGracefully(0, STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .awaitUninterruptibly(STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    protected IoEventLoop newChild(Executor executor, IoHandlerFactory ioHandlers, Object... arguments) {
        return new CountingLoop(this, executor, ioHandlers);
    }

    /** Counts at the task queue, which Netty's and gRPC's own tasks pass as well as those of a {@code NettyLoop}. */
    private static final class CountingLoop extends SingleThreadIoEventLoop {
        final LongAdder handOffs = new LongAdder();

        CountingLoop(EventLoops parent, Executor executor, IoHandlerFactory ioHandlers) {
            super(parent, executor, ioHandlers);
        }

        @Override
        protected void addTask(Runnable task) {
            if (!inEventLoop()) {
                handOffs.increment();
            }
            super.addTask(task);
        }
    }
}
