package io.millrace.kafka.source;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Enums;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.metadata.image.SourceAccess;
import io.millrace.runtime.Loop;
import io.millrace.security.ClientSecurity;
import io.millrace.security.SecurityProtocol;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Opens clients of links' sources on the shards' event loops. */
public final class KafkaSourceConnector implements SourceConnector {
    /** Key stores are read again after this long, so that a renewed certificate is taken up. */
    private static final Duration MAX_AGE = Duration.ofMinutes(10);

    private static final String PROTOCOL = "security.protocol";
    private static final String TOKEN_URL = "sasl.oauthbearer.token.endpoint.url";

    private final List<EventLoop> shards;
    private final Executor io;

    /** All shards share a login, and so its token or ticket. */
    private final Cache<Map<String, String>, ClientSecurity> loaded =
            CacheBuilder.newBuilder().maximumSize(32).expireAfterWrite(MAX_AGE).build();

    public KafkaSourceConnector(List<EventLoop> shards, Executor io) {
        this.shards = shards;
        this.io = io;
    }

    @Override
    public CompletableFuture<Outcome<Done>> check(SourceAccess access) {
        loaded.invalidate(access.config());
        return securityOf(access.config()).thenApply(outcome -> outcome.and(Done.OK));
    }

    @Override
    public SourceClient open(SourceAccess access, Loop loop) {
        EventLoop eventLoop =
                shards.stream().filter(EventLoop::inEventLoop).findAny().orElseThrow();
        return new KafkaSourceClient(
                access.bootstrapServers(),
                loop,
                new SourceConnections(eventLoop, loop, io, () -> securityOf(access.config())));
    }

    private CompletableFuture<Outcome<ClientSecurity>> securityOf(Map<String, String> config) {
        ClientSecurity known = loaded.getIfPresent(config);
        return known != null
                ? completedFuture(Outcome.ok(known))
                : CompletableFuture.supplyAsync(() -> load(config), io);
    }

    private Outcome<ClientSecurity> load(Map<String, String> config) {
        // Whoever creates a link chooses its source, and must not have a file of the broker's sent there.
        if (config.getOrDefault(TOKEN_URL, "").strip().toLowerCase(Locale.ROOT).startsWith("file:")) {
            return invalid(TOKEN_URL + " of a link cannot be a file");
        }
        SecurityProtocol protocol = Enums.getIfPresent(
                        SecurityProtocol.class,
                        config.getOrDefault(PROTOCOL, "PLAINTEXT").strip().toUpperCase(Locale.ROOT))
                .orNull();
        if (protocol == null) {
            return invalid(PROTOCOL + " must be one of " + List.of(SecurityProtocol.values()));
        }
        try {
            ClientSecurity security = ClientSecurity.of(protocol, config);
            loaded.put(config, security);
            return Outcome.ok(security);
        } catch (IllegalArgumentException e) {
            return invalid(String.valueOf(e.getMessage()));
        }
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(
                ErrorCode.INVALID_CONFIG, "The source's config cannot be used on this broker: " + reason + ".");
    }
}
