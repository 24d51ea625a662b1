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
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.FetchState;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.QuotaKind;
import java.util.ArrayList;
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
        CompletableFuture<List<AuthorizedFetch.Result>> read = read(request, plan.value(), limits, context);
        context.cancelIfAbandoned(read);
        context.allowWait(request.maxWaitMs());
        return read.thenApply(byPartition -> {
            var results = new ArrayList<Outcome<FetchedRecords>>(byPartition.size());
            byPartition.forEach(result -> results.add(result.outcome()));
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
            context.fetchState()
                    .expect(
                            plan.value().sessionId(),
                            FetchSession.epochAfter(plan.value().epoch()));
            var response = new FetchResponseBuilder(
                    request, plan.value(), new ListenerView(metadata.image(), context.listenerName()), context);
            byPartition.forEach(result -> response.add(result.key(), result.outcome()));
            return new KafkaResponse(
                    response.build().throttleTimeMs(throttleMs),
                    response::fileOf,
                    () -> FetchedRecords.close(results),
                    false);
        });
    }

    /** An incremental request that follows this connection's last response costs only as much as has changed. */
    private CompletableFuture<List<AuthorizedFetch.Result>> read(
            FetchRequest request, Plan plan, FetchLimits limits, RequestContext context) {
        FetchState state = context.fetchState();
        AuthorizedFetch fetch = state.fetch(() -> records.openFetch(context.loop()));
        CompletableFuture<List<AuthorizedFetch.Result>> changes =
                state.continues(plan.sessionId(), plan.epoch()) && !claimsReplica(request)
                        ? fetch.readChanges(context.permissions(), plan.named(), plan.forgotten(), limits)
                        : null;
        state.expectNoSession();
        return changes != null
                ? changes
                : fetch.readAll(context.permissions(), claimsReplica(request), plan.targets(), limits);
    }

    private static boolean claimsReplica(FetchRequest request) {
        return request.replicaId() >= 0
                || (request.replicaState() != null && request.replicaState().replicaId() >= 0);
    }
}
