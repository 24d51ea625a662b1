package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/** One end's private keys and certificates, validated on loading so that errors do not wait for a handshake. */
final class KeyMaterial {
    private static final String CHAIN = "certificate.chain";
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA", "DSA", "SHA256withDSA");

    private final KeyStoreSource source;
    private final List<KeyStore.PrivateKeyEntry> entries;

    private KeyMaterial(KeyStoreSource source, List<KeyStore.PrivateKeyEntry> entries) {
        this.source = source;
        this.entries = entries;
    }

    /** Null if the properties name no key. */
    static @Nullable KeyMaterial of(SecurityProperties properties) {
        var source = KeyStoreSource.ofKeys(properties);
        String key = source.inline("key");
        String chain = source.inline(CHAIN);
        if ((key == null) != (chain == null)) {
            throw source.invalid(key == null ? "key" : CHAIN, "is missing: a key and its certificates go together");
        }
        if (key != null && chain != null) {
            return valid(source, List.of(fromPem(source, key, chain)));
        }
        if (!source.hasFile()) {
            return null;
        }
        if (!source.isPem()) {
            return valid(source, fromStore(source));
        }
        String both = new String(source.read(), UTF_8);
        return valid(source, List.of(fromPem(source, both, both)));
    }

    X509Certificate certificate() {
        return (X509Certificate) entries.get(0).getCertificate();
    }

    boolean areAll(Set<String> algorithms) {
        return entries.stream()
                .allMatch(entry -> algorithms.contains(entry.getPrivateKey().getAlgorithm()));
    }

    KeyManagerFactory managers() {
        String key = "ssl.keymanager.algorithm";
        try {
            // Unlike PKCS12, JKS spends no time on key derivation, which an in-memory store does not need.
            var store = KeyStore.getInstance("JKS");
            store.load(null, null);
            char[] password = "memory".toCharArray();
            for (KeyStore.PrivateKeyEntry entry : entries) {
                store.setEntry("key-" + store.size(), entry, new KeyStore.PasswordProtection(password));
            }
            var managers = KeyManagerFactory.getInstance(
                    requireNonNullElse(source.properties().find(key), KeyManagerFactory.getDefaultAlgorithm()));
            managers.init(store, password);
            return managers;
        } catch (IOException | GeneralSecurityException e) {
            throw source.properties().invalid(key, "cannot be used: " + e.getMessage());
        }
    }

    private static KeyStore.PrivateKeyEntry fromPem(KeyStoreSource source, String keyText, String chainText) {
        PrivateKey key;
        try {
            key = Pem.key(keyText, source.properties().find("ssl.key.password"));
        } catch (GeneralSecurityException e) {
            throw source.badContent("key", String.valueOf(e.getMessage()));
        }
        try {
            List<X509Certificate> chain = Pem.certificates(chainText);
            if (!belongTogether(key, chain.get(0))) {
                throw new GeneralSecurityException("does not begin with the certificate of its private key");
            }
            return new KeyStore.PrivateKeyEntry(key, chain.toArray(X509Certificate[]::new));
        } catch (GeneralSecurityException e) {
            throw source.badContent(CHAIN, String.valueOf(e.getMessage()));
        }
    }

    private static List<KeyStore.PrivateKeyEntry> fromStore(KeyStoreSource source) {
        KeyStore store = source.load();
        String storePassword = source.find("password");
        if (storePassword == null) {
            throw source.invalid("password", "is needed to open " + source.find("location"));
        }
        var password = new KeyStore.PasswordProtection(
                requireNonNullElse(source.properties().find("ssl.key.password"), storePassword)
                        .toCharArray());
        var entries = new ArrayList<KeyStore.PrivateKeyEntry>();
        try {
            for (String alias : Collections.list(store.aliases())) {
                if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
                    entries.add((KeyStore.PrivateKeyEntry) store.getEntry(alias, password));
                }
            }
        } catch (GeneralSecurityException e) {
            throw source.badFile("holds a key that ssl.key.password does not open");
        }
        if (entries.isEmpty()) {
            throw source.badFile("holds no private key");
        }
        return entries;
    }

    /** Drops keys whose certificate is outside its validity, since a store may keep an expired key beside a new one. */
    private static KeyMaterial valid(KeyStoreSource source, List<KeyStore.PrivateKeyEntry> entries) {
        List<KeyStore.PrivateKeyEntry> valid = entries.stream()
                .filter(entry -> whyInvalid((X509Certificate) entry.getCertificate()) == null)
                .toList();
        if (valid.isEmpty()) {
            throw source.badContent(
                    CHAIN,
                    "holds " + whyInvalid((X509Certificate) entries.get(0).getCertificate()));
        }
        return new KeyMaterial(source, valid);
    }

    static @Nullable String whyInvalid(X509Certificate certificate) {
        Instant from = certificate.getNotBefore().toInstant();
        Instant until = certificate.getNotAfter().toInstant();
        String subject =
                "a certificate for " + certificate.getSubjectX500Principal().getName();
        if (Instant.now().isAfter(until)) {
            return subject + " that expired at " + until;
        }
        return Instant.now().isBefore(from) ? subject + " that is not valid before " + from : null;
    }

    private static boolean belongTogether(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        String algorithm = SIGNATURES.get(key.getAlgorithm());
        boolean isSameKind =
                key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm());
        if (algorithm == null || !isSameKind) {
            return isSameKind;
        }
        var signature = Signature.getInstance(algorithm);
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        try {
            return signature.verify(signed);
        } catch (GeneralSecurityException ofAnotherLength) {
            return false;
        }
    }
}
