package io.millrace.core.security;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.settings.ListenerConfig;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.security.SecurityProperties;
import io.millrace.security.SecurityProtocol;
import io.millrace.security.Tls;
import io.netty.handler.ssl.ClientAuth;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener's key store and trust store, for accepted connections and for connections to other nodes. Thread-safe.
 */
public final class ListenerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerTls.class);

    /** For ALPN, the preferred first. Some gRPC clients offer both, and HTTP is served over either. */
    private static final String[] GRPC_LISTENER_PROTOCOLS = {"h2", "http/1.1"};

    private static final String[] HTTP_LISTENER_PROTOCOLS = {"http/1.1"};

    /** {@code server} is null if this node does not open the listener; {@code client} if it never connects to it. */
    private record Ends(@Nullable Tls server, @Nullable Tls client) {}

    private final String name;
    private volatile Ends ends;
    private int triedFingerprint;
    private boolean hasLoggedExpiry;

    /** Reads files, and throws {@link IllegalArgumentException}. */
    ListenerTls(NodeConfig config, String name) {
        this.name = name;
        triedFingerprint = Tls.fingerprint(config.propertiesOf(name));
        ends = load(config, name);
    }

    /** Loads the stores of a dynamic config change (KIP-226), so that it is stored only if it works. Reads files. */
    public static Outcome<Done> checkChange(NodeConfig before, NodeConfig after, String name) {
        if (!before.protocols().getOrDefault(name, SecurityProtocol.PLAINTEXT).hasTls()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "This broker has no TLS listener " + Text.quote(name) + ".");
        }
        try {
            Tls wanted = load(after, name).server();
            X509Certificate present = presentCertificate(before, name);
            if (wanted != null && present != null) {
                checkReplacement(present, requireNonNull(wanted.certificate()), after);
            }
            return Done.OK;
        } catch (IllegalArgumentException | CertificateParsingException e) {
            return Outcome.refused(ErrorCode.INVALID_REQUEST, after.hideSecretsIn(e.getMessage() + "."));
        }
    }

    /**
     * Reloads the stores if their settings or files have changed. If the new ones are unusable, the old ones stay.
     * Reads files.
     */
    public synchronized void refresh(NodeConfig config) {
        int fingerprint = Tls.fingerprint(config.propertiesOf(name));
        if (fingerprint != triedFingerprint) {
            triedFingerprint = fingerprint;
            reload(config);
        }
        String expiry = own().whyInvalid();
        if (expiry != null && !hasLoggedExpiry) {
            LOG.error("Listener {} has {}, so new connections fail. Replace the file", name, expiry);
        }
        hasLoggedExpiry = expiry != null;
    }

    public Tls server() {
        return requireNonNull(ends.server());
    }

    Tls client() {
        return requireNonNull(ends.client());
    }

    Tls own() {
        return ends.server() == null ? client() : server();
    }

    static ClientAuth clientAuth(NodeConfig config, String name) {
        SecurityProperties properties = config.propertiesOf(name);
        String key = SecuritySettings.CLIENT_AUTH.key();
        if (config.protocols().get(name) == SecurityProtocol.SASL_SSL
                && properties.nameOf(key).equals(key)) {
            return ClientAuth.NONE;
        }
        return switch (config.get(SecuritySettings.CLIENT_AUTH, name)) {
            case "required" -> ClientAuth.REQUIRE;
            case "requested" -> ClientAuth.OPTIONAL;
            default -> ClientAuth.NONE;
        };
    }

    private void reload(NodeConfig config) {
        try {
            ends = load(config, name);
            LOG.info("Listener {} has reloaded its key store and trust store", name);
        } catch (IllegalArgumentException e) {
            LOG.error(
                    "Listener {} keeps its old key store and trust store, since {}",
                    name,
                    config.hideSecretsIn(String.valueOf(e.getMessage())));
        }
    }

    private static Ends load(NodeConfig config, String name) {
        SecurityProperties properties = config.propertiesOf(name);
        ListenerConfig http = config.httpListener();
        boolean isHttpOnly = http != null && http.name().equals(name);
        return new Ends(
                ListenerSecurity.acceptsConnections(config, name)
                        ? Tls.forServer(
                                properties,
                                clientAuth(config, name),
                                isHttpOnly ? HTTP_LISTENER_PROTOCOLS : GRPC_LISTENER_PROTOCOLS)
                        : null,
                ListenerSecurity.connectsToPeers(config, name) ? Tls.forClient(properties) : null);
    }

    /** Null if the old files are gone or expired. That must not block the change, which is then needed most. */
    private static @Nullable X509Certificate presentCertificate(NodeConfig config, String name) {
        try {
            return Tls.forClient(config.propertiesOf(name)).certificate();
        } catch (IllegalArgumentException unusable) {
            return null;
        }
    }

    private static void checkReplacement(X509Certificate present, X509Certificate wanted, NodeConfig config)
            throws CertificateParsingException {
        if (!config.get(SecuritySettings.ALLOW_DN_CHANGES)
                && !present.getSubjectX500Principal().equals(wanted.getSubjectX500Principal())) {
            throw new IllegalArgumentException(
                    "The new certificate has another subject, and " + SecuritySettings.ALLOW_DN_CHANGES + " is false");
        }
        if (!config.get(SecuritySettings.ALLOW_SAN_CHANGES)
                && !hostNames(wanted).containsAll(hostNames(present))) {
            throw new IllegalArgumentException("The new certificate lacks host names of the present one, and "
                    + SecuritySettings.ALLOW_SAN_CHANGES + " is false");
        }
    }

    private static Collection<List<?>> hostNames(X509Certificate certificate) throws CertificateParsingException {
        return requireNonNullElse(certificate.getSubjectAlternativeNames(), List.of());
    }
}
