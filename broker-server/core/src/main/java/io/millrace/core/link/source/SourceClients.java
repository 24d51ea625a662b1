package io.millrace.core.link.source;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.SourceAccess;
import io.millrace.runtime.Loop;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** One loop's client for each link. Use it only on that loop. */
public final class SourceClients {
    private record Opened(SourceAccess access, SourceClient client) {}

    private final SourceConnector connector;
    private final Loop loop;
    private final Map<Long, Opened> byLink = new TreeMap<>();

    public SourceClients(SourceConnector connector, Loop loop) {
        this.connector = connector;
        this.loop = loop;
    }

    public SourceClient of(ClusterLink link) {
        SourceAccess access = link.settings().source();
        Opened before = byLink.get(link.id());
        if (before != null && before.access().equals(access)) {
            return before.client();
        }
        SourceClient client = connector.open(access, loop);
        byLink.put(link.id(), new Opened(access, client));
        if (before != null) {
            before.client().close();
        }
        return client;
    }

    /** Closes the clients of the other links. */
    public void retain(Set<Long> linkIds) {
        List<Long> gone =
                byLink.keySet().stream().filter(id -> !linkIds.contains(id)).toList();
        gone.forEach(id -> requireNonNull(byLink.remove(id)).client().close());
    }
}
