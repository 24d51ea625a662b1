package io.millrace.http.console;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.BrokerCore;
import io.millrace.core.QuorumStatus;
import io.millrace.core.survey.Reading;
import io.millrace.core.survey.Survey;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The table of the console's views. Each checks its caller's rights, and none changes anything. */
public final class Console {
    private interface View {
        CompletableFuture<? extends Outcome<?>> answer(Query query);
    }

    private final BrokerCore core;
    private final Map<String, View> views;

    public Console(BrokerCore core, Survey survey, Reading<QuorumStatus> quorum) {
        this.core = core;
        var cluster = new ClusterViews(core, survey, quorum);
        var topics = new TopicViews(core, survey);
        var groups = new GroupViews(survey);
        views = Map.of(
                "node", cluster::node,
                "cluster", cluster::overview,
                "replicas", new ReplicaViews(core)::map,
                "moves", new ReplicaViews(core)::moves,
                "topics", topics::list,
                "topic", topics::one,
                "records", new RecordView(core, survey)::page,
                "groups", groups::list,
                "group", groups::one,
                "tree", new MetadataTree(core)::node);
    }

    public Set<String> views() {
        return views.keySet();
    }

    /** Call it on the query's thread. */
    public CompletableFuture<Outcome<byte[]>> answer(String view, Query query) {
        if (!core.hasStarted()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.LEADER_NOT_AVAILABLE,
                    "Broker " + core.nodeId() + " is not ready: it is recovering its logs or waiting for the quorum."));
        }
        return requireNonNull(views.get(view))
                .answer(query)
                .thenApplyAsync(outcome -> outcome.map(Json::of), query.thread());
    }
}
