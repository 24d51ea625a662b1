package io.millrace.node.listener;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.core.security.ListenerSecurity;
import io.millrace.core.settings.NodeConfig;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The TLS and SASL of each listener that a node opens or calls. It watches their key and trust files. */
public final class ListenerSecurityRegistry implements AutoCloseable {
    private static final long WATCH_INTERVAL_MS = 1000;

    private final NodeConfig config;
    private final Map<String, ListenerSecurity> byListener = new HashMap<>();
    /** Its thread starts only if there is a file to watch. */
    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("millrace-keys", true));

    /** Throws {@link InvalidSettingException}. */
    public ListenerSecurityRegistry(NodeConfig config) {
        this.config = config;
        config.protocols().keySet().forEach(name -> byListener.put(name, new ListenerSecurity(config, name)));
        byListener.values().forEach(ListenerSecurity::start);
    }

    public ListenerSecurity of(String listenerName) {
        return requireNonNull(byListener.get(listenerName));
    }

    public ListenerSecurity ofControllers() {
        return of(config.controllerListenerName());
    }

    public ListenerSecurity interBroker() {
        return of(config.interBrokerListenerName());
    }

    public void watch(Supplier<NodeConfig> inForce) {
        byListener.values().stream()
                .flatMap(security -> Stream.ofNullable(security.tls()))
                .forEach(tls -> watcher.scheduleWithFixedDelay(
                        () -> tls.refresh(inForce.get()), WATCH_INTERVAL_MS, WATCH_INTERVAL_MS, MILLISECONDS));
    }

    @Override
    public void close() {
        watcher.shutdown();
        byListener.values().forEach(ListenerSecurity::stop);
    }
}
