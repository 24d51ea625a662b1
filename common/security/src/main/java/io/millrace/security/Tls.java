package io.millrace.security;

import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * One end's TLS context: keys, trusted authorities, versions and cipher suites. The factories read files, and throw
 * {@link IllegalArgumentException}.
 */
public final class Tls {
    private static final List<String> VERSIONS = List.of("TLSv1.2", "TLSv1.3");
    private static final Set<String> KEYS_FOR_BORINGSSL = Set.of("RSA", "EC");

    private final SslContext context;
    private final @Nullable X509Certificate certificate;

    private Tls(SslContextBuilder builder, @Nullable KeyMaterial keys, SecurityProperties properties) {
        certificate = keys == null ? null : keys.certificate();
        chooseEngine(builder, keys, properties);
        try {
            context = builder.build();
        } catch (SSLException e) {
            throw new IllegalArgumentException("The ssl.* settings cannot be used: " + e.getMessage(), e);
        }
    }

    /** {@code applicationProtocols} are offered by ALPN, the most preferred first. */
    public static Tls forServer(SecurityProperties properties, ClientAuth clientAuth, String... applicationProtocols) {
        KeyMaterial keys = KeyMaterial.of(properties);
        if (keys == null) {
            throw new IllegalArgumentException(
                    "TLS needs a key: set ssl.keystore.location, or " + properties.ownName("ssl.keystore.location"));
        }
        var builder = SslContextBuilder.forServer(keys.managers())
                .protocols(versions(properties))
                .trustManager(TrustManagers.managers(properties))
                .clientAuth(clientAuth)
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        applicationProtocols));
        return new Tls(builder, keys, properties);
    }

    public static Tls forClient(SecurityProperties properties) {
        KeyMaterial keys = KeyMaterial.of(properties);
        List<String> versions = versions(properties);
        boolean isCapped = properties.text("ssl.protocol", "").equals("TLSv1.2") && versions.contains("TLSv1.2");
        var builder = SslContextBuilder.forClient()
                .keyManager(keys == null ? null : keys.managers())
                .protocols(isCapped ? List.of("TLSv1.2") : versions)
                .endpointIdentificationAlgorithm(checksHostName(properties) ? "HTTPS" : null);
        TrustManagerFactory trust = TrustManagers.managers(properties);
        if (checksHostName(properties) && trust.getTrustManagers()[0] instanceof X509ExtendedTrustManager jdk) {
            builder.trustManager(new HostNameTrustManager(jdk));
        } else {
            builder.trustManager(trust);
        }
        return new Tls(builder, keys, properties);
    }

    /** Changes whenever the key store or the trust store changes. Reads files, and never fails. */
    public static int fingerprint(SecurityProperties properties) {
        return Stream.of(KeyStoreSource.ofKeys(properties), KeyStoreSource.ofTrust(properties))
                .map(KeyStoreSource::fingerprint)
                .toList()
                .hashCode();
    }

    /** The certificate that this end presents, if any. */
    public @Nullable X509Certificate certificate() {
        return certificate;
    }

    /** Null unless the certificate has expired since it was loaded. */
    public @Nullable String whyInvalid() {
        return certificate == null ? null : KeyMaterial.whyInvalid(certificate);
    }

    public SslContext context() {
        return context;
    }

    /** Prefers BoringSSL, which is faster, unless it is unavailable or a setting needs the JDK's engine. */
    private static void chooseEngine(
            SslContextBuilder builder, @Nullable KeyMaterial keys, SecurityProperties properties) {
        List<String> ciphers = properties.list("ssl.cipher.suites", "");
        String provider = properties.find("ssl.provider");
        String random = properties.find("ssl.secure.random.implementation");
        if (ciphers.isEmpty()
                && provider == null
                && random == null
                && (keys == null || keys.areAll(KEYS_FOR_BORINGSSL))
                && OpenSsl.isAvailable()) {
            builder.sslProvider(SslProvider.OPENSSL);
            return;
        }
        builder.sslProvider(SslProvider.JDK);
        if (provider != null) {
            if (Security.getProvider(provider) == null) {
                throw properties.invalid("ssl.provider", "names no provider that this JVM has");
            }
            builder.sslContextProvider(Security.getProvider(provider));
        }
        try {
            builder.secureRandom(random == null ? null : SecureRandom.getInstance(random));
        } catch (GeneralSecurityException e) {
            throw properties.invalid("ssl.secure.random.implementation", "names nothing that this JVM has");
        }
        if (!ciphers.isEmpty()) {
            builder.ciphers(known(ciphers, properties));
        }
    }

    private static List<String> known(List<String> ciphers, SecurityProperties properties) {
        var unknown = new ArrayList<>(ciphers);
        unknown.removeAll(List.of(((SSLSocketFactory) SSLSocketFactory.getDefault()).getSupportedCipherSuites()));
        if (!unknown.isEmpty()) {
            throw properties.invalid("ssl.cipher.suites", "names suites that this JVM does not have: " + unknown);
        }
        return ciphers;
    }

    /** Ignores versions before TLS 1.2, which old settings often list and current JDKs disable. */
    private static List<String> versions(SecurityProperties properties) {
        List<String> listed = properties.list("ssl.enabled.protocols", "");
        List<String> versions = VERSIONS.stream()
                .filter(version -> listed.isEmpty() || listed.contains(version))
                .toList();
        if (versions.isEmpty()) {
            throw properties.invalid("ssl.enabled.protocols", "must include TLSv1.2 or TLSv1.3");
        }
        if (!Set.of("", "TLS", "TLSv1.2", "TLSv1.3").contains(properties.text("ssl.protocol", ""))) {
            throw properties.invalid("ssl.protocol", "must be TLSv1.2 or TLSv1.3");
        }
        return versions;
    }

    private static boolean checksHostName(SecurityProperties properties) {
        String key = "ssl.endpoint.identification.algorithm";
        String algorithm = properties.text(key, "https");
        if (!algorithm.isEmpty() && !algorithm.equalsIgnoreCase("https")) {
            throw properties.invalid(key, "must be https, or empty to check no host names");
        }
        return !algorithm.isEmpty();
    }
}
