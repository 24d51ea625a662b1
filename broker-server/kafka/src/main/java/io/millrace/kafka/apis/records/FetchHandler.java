package io.millrace.kafka.apis.records;

import static io.millrace.metadata.access.AclOperation.CLUSTER_ACTION;
import static io.millrace.metadata.access.AclOperation.READ;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.records.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

public final class FetchHandler implements ApiHandler<FetchRequest> {
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 13;
    private static final int MAX_PARTITIONS_IN_SESSIONS = 100_000;

    private final BrokerServer core;
    private final FetchSessions sessions;

    public FetchHandler(BrokerServer core) {
        this.core = core;
        sessions = new FetchSessions(
                core.config().get(BrokerSettings.MAX_INCREMENTAL_FETCH_SESSION_CACHE_SLOTS),
                MAX_PARTITIONS_IN_SESSIONS);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(FetchRequest request, RequestContext context) {
        Outcome<Plan> plan = sessions.plan(
                request,
                context.version() >= FIRST_VERSION_WITH_TOPIC_IDS,
                context.permissions().caller().principal(),
                context.loop().nowMs());
        if (!plan.isOk()) {
            return KafkaResponse.now(new FetchResponse().errorCode(plan.error().kafkaCode()));
        }
        ClusterImage image = core.image();
        var positions = new ArrayList<FetchPosition>();
        var topics = new ArrayList<Outcome<Topic>>();
        Outcome<Done> allowed = checkReplicaId(request, context);
        var judged = new HashMap<TopicRef, Outcome<Topic>>();
        for (FetchTarget target : plan.value().targets()) {
            Outcome<Topic> topic = judged.computeIfAbsent(
                    target.key().topic(), ref -> allowed.flatMap(done -> ref.find(image, READ, context)));
            topics.add(topic);
            if (topic.isOk()) {
                positions.add(position(topic.value(), target.position()));
            }
        }
        QuotaMeter meter = context.meter(QuotaKind.FETCH, core);
        int maxBytes = meter == null ? request.maxBytes() : Math.min(request.maxBytes(), meter.burstBytes());
        return read(positions, request, maxBytes, context).thenApply(results -> {
            long bytes = FetchedRecords.sizeOf(results);
            int waitMs = meter == null
                    ? 0
                    : meter.throttleBefore(bytes, context.loop().nowMs());
            if (waitMs > 0) {
                FetchedRecords.close(results);
                context.throttle(waitMs);
                return KafkaResponse.of(new FetchResponse()
                        .sessionId(sessions.withhold(plan.value()))
                        .throttleTimeMs(waitMs));
            }
            int throttleMs =
                    meter == null ? 0 : meter.record(bytes, context.loop().nowMs());
            context.throttle(throttleMs);
            return new KafkaResponse(
                    response(request, plan.value(), topics, results, context).throttleTimeMs(throttleMs),
                    () -> FetchedRecords.close(results),
                    false);
        });
    }

    /** Followers never come this way, and one who claims to be one is served as a consumer. Kafka refuses a client that does. */
    private static Outcome<Done> checkReplicaId(FetchRequest request, RequestContext context) {
        boolean claimsReplica = request.replicaId() >= 0
                || (request.replicaState() != null && request.replicaState().replicaId() >= 0);
        return !claimsReplica || context.permissions().onCluster(CLUSTER_ACTION).isOk()
                ? Done.OK
                : Outcome.refused(ErrorCode.TOPIC_AUTHORIZATION_FAILED, "Only a broker can fetch as a replica.");
    }

    private CompletableFuture<List<Outcome<FetchedRecords>>> read(
            List<FetchPosition> positions, FetchRequest request, int maxBytes, RequestContext context) {
        if (positions.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        var limits = new FetchLimits(
                request.maxWaitMs(), request.minBytes(), maxBytes, IsolationLevels.of(request.isolationLevel()));
        CompletableFuture<List<Outcome<FetchedRecords>>> results =
                core.fetchService().fetch(positions, limits, context.loop());
        context.cancelIfAbandoned(results);
        return results;
    }

    /** {@code topics} has an entry for each target, and {@code results} one for each topic that was found. */
    private FetchResponse response(
            FetchRequest request,
            Plan plan,
            List<Outcome<Topic>> topics,
            List<Outcome<FetchedRecords>> results,
            RequestContext context) {
        var response = new FetchResponseBuilder(
                request, plan, new ListenerView(core.image(), context.listenerName()), context);
        Iterator<Outcome<FetchedRecords>> fetched = results.iterator();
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
