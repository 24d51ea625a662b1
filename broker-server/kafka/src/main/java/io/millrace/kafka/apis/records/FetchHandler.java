package io.millrace.kafka.apis.records;

import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedFetch;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.ReadSource;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.apis.records.FetchSessions.Plan;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.QuotaKind;
import java.util.List;
import java.util.concurrent.CompletableFuture;

public final class FetchHandler implements ApiHandler<FetchRequest> {
    private static final int FIRST_VERSION_WITH_RACK = 11;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 13;
    private static final int MAX_PARTITIONS_IN_SESSIONS = 100_000;

    private final AuthorizedRecords records;
    private final MetadataCache metadata;
    private final ClientQuotas quotas;
    private final FetchSessions sessions;

    public FetchHandler(AuthorizedRecords records, MetadataCache metadata, ClientQuotas quotas, ConfigCache config) {
        this.records = records;
        this.metadata = metadata;
        this.quotas = quotas;

        sessions = new FetchSessions(
                config.node().get(BrokerSettings.MAX_INCREMENTAL_FETCH_SESSION_CACHE_SLOTS),
                MAX_PARTITIONS_IN_SESSIONS);
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.FETCH, FetchRequest::read, this);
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
        AuthorizedFetch fetch = records.beginFetch(context.permissions(), claimsReplica(request));
        for (FetchTarget target : plan.value().targets()) {
            FetchPartition wanted = target.position();
            fetch.add(
                    target.key().topic(),
                    wanted.partition(),
                    wanted.currentLeaderEpoch(),
                    wanted.fetchOffset(),
                    wanted.lastFetchedEpoch(),
                    wanted.partitionMaxBytes());
        }
        QuotaMeter meter = context.meter(QuotaKind.FETCH, quotas);
        int maxBytes = meter == null ? request.maxBytes() : Math.min(request.maxBytes(), meter.burstBytes());
        ReadSource source = context.version() >= FIRST_VERSION_WITH_RACK
                ? records.sourceFor(request.rackId(), context.listenerName())
                : ReadSource.LEADER;
        var limits = new FetchLimits(
                request.maxWaitMs(),
                request.minBytes(),
                maxBytes,
                IsolationLevels.of(request.isolationLevel()),
                source);
        CompletableFuture<List<Outcome<FetchedRecords>>> read = fetch.read(limits, context.loop());
        context.cancelIfAbandoned(read);
        context.allowWait(request.maxWaitMs());
        return read.thenApply(results -> {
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
            records.countFetched(context.clientName(), results);
            return new KafkaResponse(
                    response(request, plan.value(), results, context).throttleTimeMs(throttleMs),
                    () -> FetchedRecords.close(results),
                    false);
        });
    }

    private static boolean claimsReplica(FetchRequest request) {
        return request.replicaId() >= 0
                || (request.replicaState() != null && request.replicaState().replicaId() >= 0);
    }

    private FetchResponse response(
            FetchRequest request, Plan plan, List<Outcome<FetchedRecords>> results, RequestContext context) {
        var response = new FetchResponseBuilder(
                request, plan, new ListenerView(metadata.image(), context.listenerName()), context);
        for (int i = 0; i < results.size(); i++) {
            response.add(plan.targets().get(i), results.get(i));
        }
        return response.build();
    }
}
