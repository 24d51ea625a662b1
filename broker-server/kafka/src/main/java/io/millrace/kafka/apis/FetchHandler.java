package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.CLUSTER_ACTION;
import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.BrokerCore;
import io.millrace.core.FetchLimits;
import io.millrace.core.FetchPosition;
import io.millrace.core.Fetched;
import io.millrace.core.coordinator.Done;
import io.millrace.core.security.Meter;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.HashMap;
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
                call.rights().caller().principal(),
                call.loop().nowMs());
        if (!plan.isOk()) {
            return Reply.now(new FetchResponse().errorCode(plan.error().kafkaCode()));
        }
        ClusterImage image = core.image();
        var positions = new ArrayList<FetchPosition>();
        var topics = new ArrayList<Outcome<Topic>>();
        Outcome<Done> allowed = checkReplicaId(request, call);
        var judged = new HashMap<TopicRef, Outcome<Topic>>();
        for (FetchTarget target : plan.value().targets()) {
            Outcome<Topic> topic = judged.computeIfAbsent(
                    target.key().topic(), ref -> allowed.flatMap(done -> ref.find(image, READ, call)));
            topics.add(topic);
            if (topic.isOk()) {
                positions.add(position(topic.value(), target.position()));
            }
        }
        Meter meter = call.meter(QuotaKind.FETCH, core);
        int maxBytes = meter == null ? request.maxBytes() : Math.min(request.maxBytes(), meter.burstBytes());
        return read(positions, request, maxBytes, call).thenApply(results -> {
            long bytes = Fetched.sizeOf(results);
            int waitMs =
                    meter == null ? 0 : meter.throttleBefore(bytes, call.loop().nowMs());
            if (waitMs > 0) {
                Fetched.close(results);
                call.throttle(waitMs);
                return Reply.of(new FetchResponse()
                        .sessionId(sessions.withhold(plan.value()))
                        .throttleTimeMs(waitMs));
            }
            int throttleMs = meter == null ? 0 : meter.record(bytes, call.loop().nowMs());
            call.throttle(throttleMs);
            return new Reply(
                    response(request, plan.value(), topics, results, call).throttleTimeMs(throttleMs),
                    () -> Fetched.close(results),
                    false);
        });
    }

    /** Followers never come this way, and one who claims to be one is served as a consumer. Kafka refuses a client that does. */
    private static Outcome<Done> checkReplicaId(FetchRequest request, Call call) {
        boolean claimsReplica = request.replicaId() >= 0
                || (request.replicaState() != null && request.replicaState().replicaId() >= 0);
        return !claimsReplica || call.rights().onCluster(CLUSTER_ACTION).isOk()
                ? Done.OK
                : Outcome.refused(ErrorCode.TOPIC_AUTHORIZATION_FAILED, "Only a broker can fetch as a replica.");
    }

    private CompletableFuture<List<Outcome<Fetched>>> read(
            List<FetchPosition> positions, FetchRequest request, int maxBytes, Call call) {
        if (positions.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        var limits = new FetchLimits(
                request.maxWaitMs(), request.minBytes(), maxBytes, IsolationLevels.of(request.isolationLevel()));
        CompletableFuture<List<Outcome<Fetched>>> results = core.fetches().fetch(positions, limits, call.loop());
        call.cancelIfAbandoned(results);
        return results;
    }

    /** {@code topics} has an entry for each target, and {@code results} one for each topic that was found. */
    private FetchResponse response(
            FetchRequest request, Plan plan, List<Outcome<Topic>> topics, List<Outcome<Fetched>> results, Call call) {
        var response =
                new FetchResponseBuilder(request, plan, new ClusterView(core.image(), call.listenerName()), call);
        Iterator<Outcome<Fetched>> fetched = results.iterator();
        for (int i = 0; i < topics.size(); i++) {
            response.add(
                    plan.targets().get(i),
                    topics.get(i).isOk() ? fetched.next() : topics.get(i).refusal());
        }
        return response.build();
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
