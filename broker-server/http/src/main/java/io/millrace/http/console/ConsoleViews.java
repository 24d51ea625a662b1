package io.millrace.http.console;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.query.ClusterQueries;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The table of the console's views. Each checks its caller's rights, and none changes anything. */
public final class ConsoleViews {
    private interface View {
        CompletableFuture<? extends Outcome<?>> answer(ViewRequest viewRequest);
    }

    private final BrokerServer core;
    private final Map<String, View> views;

    public ConsoleViews(BrokerServer core, ClusterQueries queries, CachedMeasurement<QuorumStatus> quorum) {
        this.core = core;
        var cluster = new ClusterViews(core, queries, quorum);
        var topics = new TopicViews(core, queries);
        var groups = new GroupViews(queries);
        views = Map.of(
                "node", cluster::node,
                "cluster", cluster::overview,
                "replicas", new ReplicaViews(core)::map,
                "moves", new ReplicaViews(core)::moves,
                "topics", topics::list,
                "topic", topics::one,
                "records", new RecordView(core, queries)::page,
                "groups", groups::list,
                "group", groups::one,
                "tree", new MetadataTree(core)::node);
    }

    public Set<String> views() {
        return views.keySet();
    }

    /** Call it on the query's thread. */
    public CompletableFuture<Outcome<byte[]>> answer(String view, ViewRequest viewRequest) {
        if (!core.hasStarted()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.LEADER_NOT_AVAILABLE,
                    "Broker " + core.nodeId() + " is not ready: it is recovering its logs or waiting for the quorum."));
        }
        return requireNonNull(views.get(view))
                .answer(viewRequest)
                .thenApplyAsync(outcome -> outcome.map(ConsoleJson::of), viewRequest.thread());
    }
}
