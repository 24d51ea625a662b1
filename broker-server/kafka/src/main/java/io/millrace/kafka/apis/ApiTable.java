package io.millrace.kafka.apis;

import com.google.common.base.CaseFormat;
import io.millrace.common.Invariants;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.metadata.AdvertisedApi;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.RequestQuotas;
import io.millrace.core.stats.RequestStats;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsRequest;
import io.millrace.kafka.messages.SaslAuthenticateRequest;
import io.millrace.kafka.messages.SaslHandshakeRequest;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.SaslState;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.WireReader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * The dispatch table. Handlers add themselves to it, and ApiVersions is answered from it, so only what is served is
 * advertised. It must be complete before the first request.
 */
public final class ApiTable {
    /** The {@code read} method of a generated request class. */
    public interface Decoder<Q> {
        Q read(WireReader in, int version);
    }

    private record Api<Q>(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler, RequestStats.Api stats) {
        CompletableFuture<KafkaResponse> start(RequestContext context, RequestQuotas quotas) {
            context.countIn(stats);
            WireReader body = context.body(key, stats.name());
            if (key != ApiKey.SASL_HANDSHAKE && key != ApiKey.SASL_AUTHENTICATE) {
                context.applyRequestQuota(quotas);
            }
            long startNs = context.beginWork();
            CompletableFuture<KafkaResponse> response = handler.handle(decoder.read(body, context.version()), context);
            context.endWork(startNs);
            return response;
        }
    }

    private final Map<Short, Api<?>> apis = new TreeMap<>();

    private final RequestStats stats;
    private final RequestScheduler scheduler;
    private final RequestQuotas quotas;

    public ApiTable(MetadataCache metadata, RequestStats stats, RequestScheduler scheduler, RequestQuotas quotas) {
        this.quotas = quotas;
        this.stats = stats;
        this.scheduler = scheduler;
        serve(ApiKey.API_VERSIONS, ApiVersionsRequest::read, new ApiVersionsHandler(metadata, this::advertised));
        serve(ApiKey.SASL_HANDSHAKE, SaslHandshakeRequest::read, SaslState::handshake);
        serve(ApiKey.SASL_AUTHENTICATE, SaslAuthenticateRequest::read, SaslState::authenticate);
    }

    /** Throws {@link ProtocolException} for a request that is malformed or not served. */
    public CompletableFuture<KafkaResponse> dispatch(RequestContext context) {
        Api<?> api = apis.get(context.apiKey());
        if (api == null) {
            throw new ProtocolException("API " + context.apiKey() + " is not served");
        }
        if (!context.sasl().admits(api.key(), context)) {
            return CompletableFuture.completedFuture(KafkaResponse.CLOSE_CONNECTION);
        }
        if (context.version() >= api.key().minVersion()
                && context.version() <= api.key().maxVersion()) {
            return api.start(context, quotas);
        }
        if (api.key() == ApiKey.API_VERSIONS) {
            context.countIn(api.stats());
            return ApiVersionsHandler.refuseVersion(context);
        }
        throw new ProtocolException("version " + context.version() + " of " + api.key() + " is not served");
    }

    /** The build generates the messages of every API whose decoder is named in this module, as a reference to its {@code read}. */
    public <Q> void serve(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler) {
        String name = CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, key.name());
        Api<?> earlier = apis.put(key.id(), new Api<>(key, decoder, handler, stats.of("kafka", name)));
        Invariants.check(earlier == null, () -> key + " has two handlers");
    }

    /** For an API whose response grows with the cluster. Its requests queue while the shard is out of time for such work. */
    public <Q> void serveWhenShardHasTime(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler) {
        serveWhenShardHasTime(key, decoder, handler, request -> false);
    }

    /** The same, but requests for which {@code isCheap} holds never queue. */
    public <Q> void serveWhenShardHasTime(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler, Predicate<Q> isCheap) {
        serve(key, decoder, (request, context) -> {
            if (isCheap.test(request)) {
                return handler.handle(request, context);
            }
            // Completes with whether the request had to queue. If not, the caller of this handler measures its time.
            var turn = new CompletableFuture<Boolean>();
            CompletableFuture<KafkaResponse> response = turn.thenCompose(hasQueued -> {
                long startNs = context.beginWork();
                CompletableFuture<KafkaResponse> handled = handler.handle(request, context);
                if (hasQueued) {
                    context.endWork(startNs);
                }
                return handled;
            });
            var isQueued = new AtomicBoolean();
            scheduler.whenShardHasTime(context.loop(), () -> turn.complete(isQueued.get()));
            isQueued.set(true);
            return response;
        });
    }

    /** Sorted by key. */
    public List<AdvertisedApi> advertised() {
        return apis.values().stream()
                .map(api -> advertised(api.key(), api.stats().name()))
                .toList();
    }

    private static AdvertisedApi advertised(ApiKey key, String name) {
        // Older librdkafka compresses only if Produce v0 is listed, though it never sends that version.
        return new AdvertisedApi(key.id(), name, key == ApiKey.PRODUCE ? 0 : key.minVersion(), key.maxVersion());
    }
}
