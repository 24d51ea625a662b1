package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Loads the certificate authorities that one end trusts. */
final class TrustManagers {
    private TrustManagers() {}

    /** Uses the JDK's default trust store if the properties name none. */
    static TrustManagerFactory managers(SecurityProperties properties) {
        String key = "ssl.trustmanager.algorithm";
        KeyStore store = store(KeyStoreSource.ofTrust(properties));
        try {
            var managers = TrustManagerFactory.getInstance(
                    requireNonNullElse(properties.find(key), TrustManagerFactory.getDefaultAlgorithm()));
            managers.init(store);
            return managers;
        } catch (GeneralSecurityException e) {
            throw properties.invalid(key, "cannot be used: " + e.getMessage());
        }
    }

    private static @Nullable KeyStore store(KeyStoreSource source) {
        String inline = source.inline("certificates");
        try {
            if (inline != null || (source.hasFile() && source.isPem())) {
                return storeOf(Pem.certificates(inline == null ? new String(source.read(), UTF_8) : inline));
            }
            if (!source.hasFile()) {
                return null;
            }
            KeyStore store = source.load();
            if (store.size() == 0) {
                throw source.badFile(
                        "shows no certificate. It needs its ssl.truststore.password, and must be made by keytool");
            }
            return store;
        } catch (IOException | GeneralSecurityException e) {
            throw source.badContent("certificates", String.valueOf(e.getMessage()));
        }
    }

    private static KeyStore storeOf(List<X509Certificate> certificates) throws IOException, GeneralSecurityException {
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (X509Certificate certificate : certificates) {
            store.setCertificateEntry("authority-" + store.size(), certificate);
        }
        return store;
    }
}
