package io.millrace.node.listener;

import io.millrace.net.HostLookups;
import io.millrace.net.LogRateLimiter;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Values that are set for host names and IP addresses, found by address. Names are resolved in the background, and keep
 * their last addresses while that fails. Thread-safe.
 */
final class HostTable<V> {
    private static final Logger LOG = LoggerFactory.getLogger(HostTable.class);
    private static final int LOOKUP_THREADS = 8;

    /** Its queue holds each name once at most, and its threads end when they are idle. */
    private static final Executor LOOKUPS = newLookupPool();

    private final String setting;
    private final LogRateLimiter logLimiter = new LogRateLimiter(1);
    private final Map<String, List<InetAddress>> addressesByName = new HashMap<>();
    private Map<String, V> byHost = Map.of();
    private volatile Map<InetAddress, V> byAddress = Map.of();

    HostTable(String setting) {
        this.setting = setting;
    }

    @Nullable
    V get(InetAddress address) {
        return byAddress.get(address);
    }

    /** IP addresses apply at once. Completes when each name has been looked up, with or without success. */
    synchronized CompletableFuture<Void> set(Map<String, V> values) {
        if (values.equals(byHost)) {
            return CompletableFuture.completedFuture(null);
        }
        byHost = values;
        addressesByName.keySet().retainAll(values.keySet());
        rebuild();
        return resolveNames();
    }

    /** Looks the names up again, since their addresses may change. */
    synchronized CompletableFuture<Void> resolveNames() {
        return CompletableFuture.allOf(byHost.keySet().stream()
                .filter(host -> literal(host) == null)
                .map(name -> HostLookups.resolve(name, 0, LOOKUPS).handle((found, failure) -> onLookup(name, found)))
                .toArray(CompletableFuture<?>[]::new));
    }

    private synchronized @Nullable Void onLookup(String name, @Nullable List<InetSocketAddress> found) {
        if (found == null) {
            if (logLimiter.allowOne()) {
                LOG.warn("{} names the host {}, which cannot be resolved", setting, name);
            }
        } else if (byHost.containsKey(name)) {
            List<InetAddress> addresses =
                    found.stream().map(InetSocketAddress::getAddress).toList();
            if (!addresses.equals(addressesByName.put(name, addresses))) {
                rebuild();
            }
        }
        return null;
    }

    /** An IP address takes precedence over a name that resolves to it. */
    private void rebuild() {
        var table = new HashMap<InetAddress, V>();
        byHost.forEach((host, value) -> {
            InetAddress address = literal(host);
            if (address != null) {
                table.put(address, value);
            }
            addressesByName.getOrDefault(host, List.of()).forEach(each -> table.putIfAbsent(each, value));
        });
        byAddress = table;
    }

    private static Executor newLookupPool() {
        var pool = new ThreadPoolExecutor(
                LOOKUP_THREADS,
                LOOKUP_THREADS,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new DefaultThreadFactory("millrace-host-lookup", true));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static @Nullable InetAddress literal(String host) {
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(host);
        try {
            return bytes == null ? null : InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalStateException("An IP address has 4 or 16 bytes", e);
        }
    }
}
