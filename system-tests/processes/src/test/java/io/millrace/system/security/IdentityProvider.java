package io.millrace.system.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;

/** An OAuth provider on loopback: its keys, and tokens by client credentials. A client's secret is its id with "-secret". */
final class IdentityProvider implements AutoCloseable {
    static final String MODULE = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required";
    private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";

    final AtomicInteger keyReads = new AtomicInteger();
    final Map<String, AtomicInteger> tokensIssued = new ConcurrentHashMap<>();
    volatile List<JWK> keys = List.of(newKey("first"));
    volatile Duration tokenLife = Duration.ofHours(1);
    volatile boolean isDown;

    /** Requests are answered once it is complete. */
    volatile CompletableFuture<Void> responding = CompletableFuture.completedFuture(null);

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    IdentityProvider() {
        this(null);
    }

    /** It speaks HTTPS if {@code tls} is not null. */
    IdentityProvider(SSLContext tls) {
        try {
            var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            server = tls == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0);
            if (server instanceof HttpsServer https) {
                https.setHttpsConfigurator(new HttpsConfigurator(tls));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(threads);
        server.createContext("/keys", exchange -> {
            keyReads.incrementAndGet();
            respond(exchange, 200, new JWKSet(keys).toString());
        });
        server.createContext("/token", this::issue);
        server.start();
        allow(url("/keys"));
        allow(url("/token"));
    }

    /** Kafka's client calls only the URLs that this system property lists. */
    static String allow(String url) {
        System.setProperty(ALLOWED_URLS, System.getProperty(ALLOWED_URLS, "") + "," + url);
        return url;
    }

    static JWK newKey(String id) {
        try {
            return id.startsWith("ec")
                    ? new ECKeyGenerator(Curve.P_256).keyID(id).generate()
                    : new RSAKeyGenerator(2048).keyID(id).generate();
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
    }

    static Date in(Duration time) {
        return Date.from(Instant.now().plus(time));
    }

    static String sign(JWK key, JWTClaimsSet.Builder claims) {
        boolean isRsa = key instanceof RSAKey;
        var jwt = new SignedJWT(
                new JWSHeader.Builder(isRsa ? JWSAlgorithm.RS256 : JWSAlgorithm.ES256)
                        .keyID(key.getKeyID())
                        .type(new JOSEObjectType("at+jwt"))
                        .build(),
                claims.build());
        try {
            jwt.sign(isRsa ? new RSASSASigner(key.toRSAKey()) : new ECDSASigner(key.toECKey()));
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
        return jwt.serialize();
    }

    JWTClaimsSet.Builder claims(String user) {
        return new JWTClaimsSet.Builder()
                .subject(user)
                .issuer("the-issuer")
                .audience("brokers")
                .claim("scope", "kafka")
                .jwtID(UUID.randomUUID().toString())
                .issueTime(in(Duration.ZERO))
                .expirationTime(in(tokenLife));
    }

    String token(String user) {
        return sign(claims(user));
    }

    String sign(JWTClaimsSet.Builder claims) {
        return sign(keys.get(0), claims);
    }

    String url(String path) {
        return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort() + path;
    }

    /** What a node needs to verify this provider's tokens. */
    Map<String, String> validation() {
        return Map.of(
                "sasl.oauthbearer.jwks.endpoint.url",
                url("/keys"),
                "sasl.oauthbearer.expected.issuer",
                "the-issuer",
                "sasl.oauthbearer.expected.audience",
                "others,brokers");
    }

    /** For Kafka's clients and ours. */
    Map<String, String> login(String clientId, String secret) {
        return Map.of(
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "OAUTHBEARER",
                "sasl.oauthbearer.token.endpoint.url",
                url("/token"),
                "sasl.login.callback.handler.class",
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
                // The default one needs jose4j, which Kafka's client does not bring.
                "sasl.oauthbearer.jwt.validator.class",
                "org.apache.kafka.common.security.oauthbearer.ClientJwtValidator",
                "sasl.jaas.config",
                MODULE + " clientId=\"" + clientId + "\" clientSecret=\"" + secret + "\" extension_tenant=\"a\";");
    }

    int issuedTo(String clientId) {
        return tokensIssued.getOrDefault(clientId, new AtomicInteger()).get();
    }

    @Override
    public void close() {
        responding.complete(null);
        server.stop(0);
        threads.shutdownNow();
    }

    private void issue(HttpExchange exchange) throws IOException {
        String[] client = new String(
                        Base64.getDecoder()
                                .decode(exchange.getRequestHeaders()
                                        .getFirst("Authorization")
                                        .substring("Basic ".length())),
                        UTF_8)
                .split(":", 2);
        String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        if (form.startsWith("grant_type=client_credentials") && client[1].equals(client[0] + "-secret")) {
            tokensIssued.computeIfAbsent(client[0], id -> new AtomicInteger()).incrementAndGet();
            respond(
                    exchange,
                    200,
                    "{\"access_token\":\"" + token(client[0]) + "\",\"expires_in\":" + tokenLife.toSeconds() + "}");
        } else {
            respond(exchange, 400, "{\"error\":\"invalid_client\",\"error_description\":\"not " + client[1] + "\"}");
        }
    }

    private void respond(HttpExchange exchange, int status, String body) throws IOException {
        responding.join();
        try (exchange) {
            exchange.sendResponseHeaders(isDown ? 503 : status, 0);
            exchange.getResponseBody().write((isDown ? "down" : body).getBytes(UTF_8));
        }
    }
}
