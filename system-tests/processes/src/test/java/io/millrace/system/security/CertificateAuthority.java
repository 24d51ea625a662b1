package io.millrace.system.security;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Instant;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** A certificate authority, and the {@code ssl.*} properties that use its keys. Its files go into one directory. */
public final class CertificateAuthority {
    static final String STORE_PASSWORD = "store-secret";

    private final Path directory;
    private final X509Bundle root;

    public CertificateAuthority(Path directory) throws Exception {
        this.directory = Files.createTempDirectory(directory, "authority");
        root = new CertificateBuilder()
                .subject("CN=" + this.directory.getFileName())
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
    }

    /** Issues a certificate for 127.0.0.1. */
    public X509Bundle issue(String subject) throws Exception {
        return issue(new CertificateBuilder().subject(subject).addSanIpAddress("127.0.0.1"));
    }

    X509Bundle issue(CertificateBuilder wanted) throws Exception {
        return wanted.buildIssuedBy(root);
    }

    X509Bundle issueExpired(String subject) throws Exception {
        return issue(new CertificateBuilder()
                .subject(subject)
                .addSanIpAddress("127.0.0.1")
                .notBefore(Instant.now().minusSeconds(7200))
                .notAfter(Instant.now().minusSeconds(3600)));
    }

    public Map<String, String> trust() throws IOException {
        Path file = Files.writeString(directory.resolve("trust.pem"), root.getCertificatePEM());
        return Map.of("ssl.truststore.type", "PEM", "ssl.truststore.location", file.toString());
    }

    /** {@code type} is PEM, PKCS12 or JKS. */
    public Map<String, String> keys(X509Bundle own, String type) throws Exception {
        Path file = Files.createTempFile(directory, "keys", "");
        if (type.equals("PEM")) {
            Files.writeString(file, pem(own));
            return Map.of("ssl.keystore.type", type, "ssl.keystore.location", file.toString());
        }
        var store = KeyStore.getInstance(type);
        store.load(null, null);
        store.setKeyEntry("own", own.getKeyPair().getPrivate(), STORE_PASSWORD.toCharArray(), own.getCertificatePath());
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, STORE_PASSWORD.toCharArray());
        }
        return Map.of(
                "ssl.keystore.type",
                type,
                "ssl.keystore.location",
                file.toString(),
                "ssl.keystore.password",
                STORE_PASSWORD);
    }

    static String pem(X509Bundle own) {
        return own.getPrivateKeyPEM() + own.getCertificatePathPEM();
    }

    /** The certificate that a listener on loopback presents. */
    Certificate shownAt(int port) throws Exception {
        try (var socket = (SSLSocket) context().getSocketFactory().createSocket("127.0.0.1", port)) {
            return socket.getSession().getPeerCertificates()[0];
        }
    }

    /** For the JDK's own clients. */
    SSLContext context() throws Exception {
        var managers = TrustManagerFactory.getInstance("PKIX");
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("root", root.getCertificate());
        managers.init(store);
        var context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        return context;
    }
}
