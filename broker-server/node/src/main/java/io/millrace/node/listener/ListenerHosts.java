package io.millrace.node.listener;

import io.millrace.core.settings.NodeConfig;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hosts that a node binds. A new machine's or container's name often resolves only some time after its start. */
public final class ListenerHosts {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerHosts.class);
    private static final long RETRY_MS = 500;
    private static final int RETRIES_PER_WARNING = 20;

    private final List<String> hosts;

    public ListenerHosts(NodeConfig config) {
        hosts = Stream.of(
                        config.brokerListeners().stream(),
                        Stream.ofNullable(config.controllerListener()),
                        Stream.ofNullable(config.httpListener()))
                .flatMap(Function.identity())
                .map(listener -> listener.bind().host())
                .filter(host -> !host.isEmpty())
                .distinct()
                .toList();
    }

    /** Blocks. */
    public List<String> unresolved() {
        return hosts.stream()
                .filter(host -> new InetSocketAddress(host, 0).isUnresolved())
                .toList();
    }

    public void awaitResolved() throws InterruptedException {
        int retries = 0;
        for (List<String> missing = unresolved(); !missing.isEmpty(); missing = unresolved()) {
            if (retries++ % RETRIES_PER_WARNING == 0) {
                LOG.warn(
                        "listeners names {}, which does not resolve. The node starts as soon as it does",
                        String.join(" and ", missing));
            }
            Thread.sleep(RETRY_MS);
        }
    }
}
