package io.millrace.net;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;

/**
 * Resolves host names without blocking the caller. Concurrent callers share a lookup, so a name server that hangs
 * blocks at most one thread for each name.
 */
public final class HostLookups {
    private static final Map<String, CompletableFuture<InetAddress[]>> IN_FLIGHT = new ConcurrentHashMap<>();

    private HostLookups() {}

    /** Completes with all of the host's addresses. Every failure, a bad port too, is reported through the future. */
    public static CompletableFuture<List<InetSocketAddress>> resolve(String host, int port, Executor executor) {
        var own = new CompletableFuture<InetAddress[]>();
        CompletableFuture<InetAddress[]> shared = IN_FLIGHT.putIfAbsent(host, own);
        if (shared == null) {
            try {
                executor.execute(() -> lookUp(host, own));
            } catch (RejectedExecutionException e) {
                IN_FLIGHT.remove(host);
                own.completeExceptionally(e);
            }
        }
        return (shared == null ? own : shared)
                .thenApply(found -> Stream.of(found)
                        .map(address -> new InetSocketAddress(address, port))
                        .toList());
    }

    private static void lookUp(String host, CompletableFuture<InetAddress[]> result) {
        try {
            InetAddress[] found = InetAddress.getAllByName(host);
            IN_FLIGHT.remove(host);
            result.complete(found);
        } catch (UnknownHostException | RuntimeException e) {
            IN_FLIGHT.remove(host);
            result.completeExceptionally(e);
        }
    }

    /** For HTTP/2's {@code :authority}. An IPv6 zone means nothing to the other end, and is no part of a URI. */
    public static String authority(String host, int port) {
        String plain = host.replaceFirst("%.*", "");
        return (plain.contains(":") ? "[" + plain + "]" : plain) + ":" + port;
    }
}
