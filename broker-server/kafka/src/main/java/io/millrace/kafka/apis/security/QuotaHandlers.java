package io.millrace.kafka.apis.security;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.security.QuotaAdmin;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterClientQuotasRequest;
import io.millrace.kafka.messages.AlterClientQuotasResponse;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeClientQuotasRequest;
import io.millrace.kafka.messages.DescribeClientQuotasRequest.ComponentData;
import io.millrace.kafka.messages.DescribeClientQuotasResponse;
import io.millrace.kafka.messages.DescribeClientQuotasResponse.EntityData;
import io.millrace.kafka.messages.DescribeClientQuotasResponse.EntryData;
import io.millrace.kafka.messages.DescribeClientQuotasResponse.ValueData;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaEntity.Part;
import io.millrace.metadata.access.QuotaKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/** Lists and changes client quotas (KIP-546). */
public final class QuotaHandlers {
    private static final String USER = "user";
    private static final String CLIENT_ID = "client-id";
    private static final String IP = "ip";
    private static final Map<String, Function<QuotaEntity, Part>> PARTS =
            Map.of(USER, QuotaEntity::user, CLIENT_ID, QuotaEntity::clientId, IP, QuotaEntity::ip);

    private static final int EXACT = 0;
    private static final int DEFAULT = 1;
    private static final int ANY = 2;

    private final QuotaAdmin admin;

    public QuotaHandlers(QuotaAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serveWhenShardHasTime(ApiKey.DESCRIBE_CLIENT_QUOTAS, DescribeClientQuotasRequest::read, this::describe);
        table.serve(ApiKey.ALTER_CLIENT_QUOTAS, AlterClientQuotasRequest::read, this::alter);
    }

    private CompletableFuture<KafkaResponse> describe(DescribeClientQuotasRequest request, RequestContext context) {
        Outcome<List<EntryData>> found = admin.list(context.permissions())
                .flatMap(all -> check(request.components())
                        .map(valid -> all.entrySet().stream()
                                .filter(each -> matches(request, each.getKey()))
                                .map(each -> entry(each.getKey(), each.getValue()))
                                .toList()));
        return KafkaResponse.now(new DescribeClientQuotasResponse()
                .errorCode(found.error().kafkaCode())
                .errorMessage(KafkaErrors.message(found))
                .entries(found.isOk() ? found.value() : null));
    }

    private CompletableFuture<KafkaResponse> alter(AlterClientQuotasRequest request, RequestContext context) {
        return Futures.map(request.entries(), entry -> alter(entry, request.validateOnly(), context))
                .thenApply(entries -> KafkaResponse.of(new AlterClientQuotasResponse().entries(entries)));
    }

    private CompletableFuture<AlterClientQuotasResponse.EntryData> alter(
            AlterClientQuotasRequest.EntryData entry, boolean validateOnly, RequestContext context) {
        List<QuotaAdmin.Edit> edits = entry.ops().stream()
                .map(op -> new QuotaAdmin.Edit(op.key(), op.remove() ? null : op.value()))
                .toList();
        return admin.alter(context.permissions(), entity(entry.entity()), edits, validateOnly, ApiHandler.NO_TIMEOUT)
                .thenApply(outcome -> new AlterClientQuotasResponse.EntryData()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))
                        .entity(entry.entity().stream()
                                .map(each -> new AlterClientQuotasResponse.EntityData()
                                        .entityType(each.entityType())
                                        .entityName(each.entityName()))
                                .toList()));
    }

    private static Outcome<QuotaEntity> entity(List<AlterClientQuotasRequest.EntityData> named) {
        var parts = new HashMap<String, Part>();
        for (var each : named) {
            if (!PARTS.containsKey(each.entityType())
                    || parts.put(each.entityType(), Part.of(each.entityName())) != null) {
                return Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "A quota is for a user, a client-id, one of each, or an ip.");
            }
        }
        return Outcome.ok(new QuotaEntity(
                parts.getOrDefault(USER, Part.ABSENT),
                parts.getOrDefault(CLIENT_ID, Part.ABSENT),
                parts.getOrDefault(IP, Part.ABSENT)));
    }

    private static Outcome<Done> check(List<ComponentData> components) {
        var types = new HashSet<String>();
        for (ComponentData each : components) {
            if (!PARTS.containsKey(each.entityType())) {
                return Outcome.refused(
                        ErrorCode.UNSUPPORTED_VERSION,
                        "There is no entity type " + Text.quote(each.entityType()) + ".");
            }
            if (!types.add(each.entityType())
                    || each.matchType() < EXACT
                    || each.matchType() > ANY
                    || (each.matchType() == EXACT) != (each.match() != null)) {
                return Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        "A filter names each entity type once, and gives a name for an exact match only.");
            }
        }
        return types.contains(IP) && types.size() > 1
                ? Outcome.refused(ErrorCode.INVALID_REQUEST, "A filter for an ip names no other entity type.")
                : Done.OK;
    }

    private static boolean matches(DescribeClientQuotasRequest filter, QuotaEntity entity) {
        boolean hasOthers = partsOf(entity).size() > filter.components().size();
        return !(filter.strict() && hasOthers)
                && filter.components().stream().allMatch(each -> {
                    Part part = requireNonNull(PARTS.get(each.entityType())).apply(entity);
                    return switch (each.matchType()) {
                        case EXACT, DEFAULT -> part.equals(Part.of(each.match()));
                        default -> part.isPresent();
                    };
                });
    }

    private static EntryData entry(QuotaEntity entity, Map<QuotaKind, Double> rates) {
        return new EntryData()
                .entity(partsOf(entity))
                .values(rates.entrySet().stream()
                        .map(rate -> new ValueData().key(rate.getKey().key()).value(rate.getValue()))
                        .toList());
    }

    private static List<EntityData> partsOf(QuotaEntity entity) {
        return Stream.of(
                        Map.entry(USER, entity.user()),
                        Map.entry(CLIENT_ID, entity.clientId()),
                        Map.entry(IP, entity.ip()))
                .filter(part -> part.getValue().isPresent())
                .map(part -> new EntityData()
                        .entityType(part.getKey())
                        .entityName(part.getValue().name()))
                .toList();
    }
}
