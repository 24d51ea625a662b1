package io.millrace.http.console;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.link.LinkQueries;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The table of the console's JSON views. All are read-only. Record components are the JSON keys, as in views.d.ts. */
public final class ConsoleViews {
    private interface View {
        CompletableFuture<? extends Outcome<?>> answer(ViewRequest request);
    }

    private final MetadataCache metadata;
    private final Map<String, View> views;

    public ConsoleViews(
            MetadataCache metadata,
            ConfigCache config,
            ConfigAdmin configAdmin,
            AuthorizedQueries queries,
            LinkQueries links) {
        this.metadata = metadata;
        var cluster = new ClusterViews(metadata, queries);
        var replicas = new ReplicaViews(metadata);
        var topics = new TopicViews(metadata, config, queries);
        var groups = new GroupViews(queries);
        views = Map.ofEntries(
                Map.entry("node", cluster::node),
                Map.entry("cluster", cluster::overview),
                Map.entry("replicas", replicas::map),
                Map.entry("moves", replicas::moves),
                Map.entry("topics", topics::list),
                Map.entry("topic", topics::one),
                Map.entry("records", new RecordView(queries)::page),
                Map.entry("groups", groups::list),
                Map.entry("group", groups::one),
                Map.entry("links", new LinkView(links)::list),
                Map.entry("tree", new MetadataTree(metadata, configAdmin)::node));
    }

    public Set<String> views() {
        return views.keySet();
    }

    /** Call it on the request's thread. */
    public CompletableFuture<Outcome<byte[]>> answer(String view, ViewRequest request) {
        if (!metadata.hasStarted()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.LEADER_NOT_AVAILABLE,
                    "Broker " + metadata.nodeId()
                            + " is not ready: it is recovering its logs or waiting for the quorum."));
        }
        return requireNonNull(views.get(view))
                .answer(request)
                .thenApplyAsync(outcome -> outcome.map(ConsoleJson::of), request.thread());
    }
}
