package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.FetchLimits;
import io.millrace.core.FetchPosition;
import io.millrace.core.Fetched;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

final class FetchHandler implements Handler<FetchRequest> {
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 13;
    private static final int MAX_PARTITIONS_IN_SESSIONS = 100_000;

    private final BrokerCore core;
    private final FetchSessions sessions;

    FetchHandler(BrokerCore core) {
        this.core = core;
        sessions = new FetchSessions(
                core.config().get(BrokerSettings.MAX_INCREMENTAL_FETCH_SESSION_CACHE_SLOTS),
                MAX_PARTITIONS_IN_SESSIONS);
    }

    @Override
    public CompletableFuture<Reply> handle(FetchRequest request, Call call) {
        Outcome<Plan> plan = sessions.plan(
                request,
                call.version() >= FIRST_VERSION_WITH_TOPIC_IDS,
                call.loop().nowMs());
        if (!plan.isOk()) {
            return Reply.now(new FetchResponse().errorCode(plan.error().kafkaCode()));
        }
        ClusterImage image = core.image();
        var positions = new ArrayList<FetchPosition>();
        var topics = new ArrayList<Outcome<Topic>>();
        for (FetchTarget target : plan.value().targets()) {
            Outcome<Topic> topic = target.key().topic().find(image);
            topics.add(topic);
            if (topic.isOk()) {
                positions.add(position(topic.value(), target.position()));
            }
        }
        return read(positions, request, call).thenApply(results -> reply(request, plan.value(), topics, results, call));
    }

    private CompletableFuture<List<Outcome<Fetched>>> read(
            List<FetchPosition> positions, FetchRequest request, Call call) {
        if (positions.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        var limits = new FetchLimits(
                request.maxWaitMs(),
                request.minBytes(),
                request.maxBytes(),
                IsolationLevels.of(request.isolationLevel()));
        CompletableFuture<List<Outcome<Fetched>>> results = core.fetches().fetch(positions, limits, call.loop());
        call.cancelIfAbandoned(results);
        return results;
    }

    /** {@code topics} has an entry for each target, and {@code results} one for each topic that was found. */
    private Reply reply(
            FetchRequest request, Plan plan, List<Outcome<Topic>> topics, List<Outcome<Fetched>> results, Call call) {
        var response =
                new FetchResponseBuilder(request, plan, new ClusterView(core.image(), call.listenerName()), call);
        Iterator<Outcome<Fetched>> fetched = results.iterator();
        for (int i = 0; i < topics.size(); i++) {
            response.add(
                    plan.targets().get(i),
                    topics.get(i).isOk() ? fetched.next() : topics.get(i).refusal());
        }
        return new Reply(response.build(), () -> release(results), false);
    }

    private static void release(List<Outcome<Fetched>> results) {
        for (Outcome<Fetched> result : results) {
            if (result.isOk()) {
                result.value().close();
            }
        }
    }

    private static FetchPosition position(Topic topic, FetchPartition wanted) {
        return new FetchPosition(
                topic,
                wanted.partition(),
                wanted.currentLeaderEpoch(),
                wanted.fetchOffset(),
                wanted.lastFetchedEpoch(),
                wanted.partitionMaxBytes());
    }
}
