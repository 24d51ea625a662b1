package io.millrace.core.settings;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.files.PasswordCipher;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns one broker's dynamic configs into the form in which they are stored, with encrypted passwords, and back. */
public final class DynamicPasswords {
    private static final Logger LOG = LoggerFactory.getLogger(DynamicPasswords.class);

    private final PasswordCipher cipher;

    DynamicPasswords(List<Path> logDirs) {
        cipher = new PasswordCipher(logDirs);
    }

    /** A password whose key is lost stays encrypted. May read files. */
    public Map<String, String> decrypt(Map<String, String> stored) {
        var clear = new HashMap<>(stored);
        clear.replaceAll(
                (key, text) -> isPassword(key) ? Objects.requireNonNullElse(cipher.decrypt(key, text), text) : text);
        return clear;
    }

    /**
     * The form in which to store {@code clear} in place of {@code stored}. A password that is unchanged keeps its
     * ciphertext, and one that was stored in clear is encrypted too. May write files.
     */
    public Outcome<Map<String, String>> encrypt(
            Map<String, String> clear, Map<String, String> stored, FinalizedFeatures features) {
        Outcome<Done> gate = FeatureGate.ENCRYPTED_PASSWORDS.check(features);
        Map<String, String> before = decrypt(stored);
        var wanted = new HashMap<>(clear);
        try {
            for (String key :
                    clear.keySet().stream().filter(DynamicPasswords::isPassword).toList()) {
                String password = Objects.requireNonNull(clear.get(key));
                String present = stored.getOrDefault(key, "");
                if (password.equals(before.get(key)) && PasswordCipher.isEncrypted(present)) {
                    wanted.put(key, present);
                } else if (gate.isOk()) {
                    wanted.put(key, cipher.encrypt(key, password));
                } else if (!password.equals(present)) {
                    LOG.warn("{} is stored in clear. {}", key, gate.message());
                }
            }
            return Outcome.ok(wanted);
        } catch (IOException e) {
            return Outcome.refused(
                    ErrorCode.KAFKA_STORAGE_ERROR, "The passwords cannot be encrypted: " + e.getMessage() + ".");
        }
    }

    /** The configs in clear, without any of a listener that has a password whose key is lost: they go together. */
    Map<String, String> usable(Map<String, String> stored) {
        Map<String, String> clear = decrypt(stored);
        List<@Nullable String> lost = clear.entrySet().stream()
                .filter(config -> isPassword(config.getKey()) && PasswordCipher.isEncrypted(config.getValue()))
                .<@Nullable String>map(config -> ListenerKeys.listenerOf(config.getKey()))
                .toList();
        clear.keySet().removeIf(key -> key.contains(".ssl.") && lost.contains(ListenerKeys.listenerOf(key)));
        return clear;
    }

    private static boolean isPassword(String key) {
        NodeKey known = NodeKeys.find(key);
        return known != null && known.type().kind() == ConfigEntry.DataType.PASSWORD;
    }
}
