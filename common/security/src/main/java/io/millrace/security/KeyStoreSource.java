package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.UnrecoverableKeyException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a key store or a trust store comes from: a file, or the properties themselves.
 *
 * @param kind {@code ssl.keystore} or {@code ssl.truststore}
 */
record KeyStoreSource(SecurityProperties properties, String kind) {
    private static final int MAX_BYTES = 8 << 20;

    static KeyStoreSource ofKeys(SecurityProperties properties) {
        return new KeyStoreSource(properties, "ssl.keystore");
    }

    static KeyStoreSource ofTrust(SecurityProperties properties) {
        return new KeyStoreSource(properties, "ssl.truststore");
    }

    @Nullable
    String find(String suffix) {
        return properties.find(kind + "." + suffix);
    }

    /** Text in the properties themselves is always PEM. */
    @Nullable
    String inline(String suffix) {
        String text = find(suffix);
        if (text != null && hasFile()) {
            throw invalid(suffix, "cannot be set together with " + properties.nameOf(kind + ".location"));
        }
        return text;
    }

    boolean hasFile() {
        return find("location") != null;
    }

    boolean isPem() {
        return type().equals("PEM");
    }

    byte[] read() {
        try (InputStream in = Files.newInputStream(Path.of(requireNonNull(find("location"))))) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw badFile("is larger than " + MAX_BYTES + " bytes");
            }
            return bytes;
        } catch (NoSuchFileException | InvalidPathException e) {
            throw badFile("does not exist");
        } catch (AccessDeniedException e) {
            throw badFile("this user may not read");
        } catch (IOException e) {
            throw badFile("cannot be read: " + e.getMessage());
        }
    }

    int fingerprint() {
        int content;
        try {
            content = hasFile() ? Arrays.hashCode(read()) : 0;
        } catch (IllegalArgumentException unreadable) {
            content = -1;
        }
        List<String> settings = Stream.of("type", "location", "password", "key", "certificate.chain", "certificates")
                .map(suffix -> String.valueOf(find(suffix)))
                .toList();
        return Objects.hash(content, settings, properties.find("ssl.key.password"));
    }

    KeyStore load() {
        byte[] bytes = read();
        String password = find("password");
        if (new String(bytes, UTF_8).contains("-----BEGIN")) {
            throw badFile("is in PEM form; set " + kind + ".type=PEM");
        }
        try {
            var store = KeyStore.getInstance(type());
            store.load(new ByteArrayInputStream(bytes), password == null ? null : password.toCharArray());
            return store;
        } catch (KeyStoreException e) {
            throw invalid("type", "must be PEM, PKCS12 or JKS");
        } catch (IOException | GeneralSecurityException e) {
            throw badFile(
                    e.getCause() instanceof UnrecoverableKeyException
                            ? properties.nameOf(kind + ".password") + " does not open"
                            : "is not a " + type() + " store");
        }
    }

    /** {@code problem} completes "names this file, which ...". */
    IllegalArgumentException badFile(String problem) {
        String location = String.valueOf(find("location"));
        // Someone may have pasted the key where its file's name belongs.
        return location.contains("-----BEGIN")
                ? invalid("location", "must name a file, and not hold PEM text")
                : invalid("location", "names " + location + ", which " + problem);
    }

    /** An error about the file if there is one, and otherwise about the property with the inline PEM text. */
    IllegalArgumentException badContent(String inlineSuffix, String problem) {
        return hasFile() ? badFile(problem) : invalid(inlineSuffix, problem);
    }

    IllegalArgumentException invalid(String suffix, String problem) {
        return properties.invalid(kind + "." + suffix, problem);
    }

    private String type() {
        return requireNonNullElse(find("type"), "JKS").toUpperCase(Locale.ROOT);
    }
}
