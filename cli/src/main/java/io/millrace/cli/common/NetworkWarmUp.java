package io.millrace.cli.common;

import io.grpc.LoadBalancerRegistry;
import io.grpc.Metadata;
import io.grpc.NameResolverRegistry;
import io.millrace.cli.logging.ToolLog;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.DefaultChannelId;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Initializes gRPC and Netty on another thread while the command line is parsed. */
public final class NetworkWarmUp {
    private static CompletableFuture<Void> work = CompletableFuture.completedFuture(null);

    private NetworkWarmUp() {}

    /** Does nothing for a command that reaches no cluster. */
    public static synchronized void startFor(Class<?> command) {
        if (Stream.of(command.getDeclaredFields())
                .anyMatch(field -> BootstrapOptions.class.isAssignableFrom(field.getType()))) {
            work = CompletableFuture.runAsync(NetworkWarmUp::run, task -> new Thread(task, "warm-up").start());
        }
    }

    /** Must run before the first client is built: two threads that initialize the same classes can deadlock. */
    static synchronized void finish() {
        work.join();
        ToolLog.install(Progress::erase);
    }

    private static void run() {
        ToolLog.install(Progress::erase);
        LoadBalancerRegistry.getDefaultRegistry();
        NameResolverRegistry.getDefaultRegistry();
        Metadata.Key.of("warm-up", Metadata.ASCII_STRING_MARSHALLER);
        ByteBufAllocator.DEFAULT.directBuffer().release();
        DefaultChannelId.newInstance();
    }
}
