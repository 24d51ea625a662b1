package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * One entry of {@code config.providers}: Kafka's FileConfigProvider, DirectoryConfigProvider or EnvVarConfigProvider. No
 * class is loaded. The message of an {@link IllegalArgumentException} is a reason that shows nothing that was read.
 */
final class ConfigProvider {
    private static final String PACKAGE = "org.apache.kafka.common.config.provider.";
    private static final String FILE = PACKAGE + "FileConfigProvider";
    private static final String DIRECTORY = PACKAGE + "DirectoryConfigProvider";
    private static final String ENVIRONMENT = PACKAGE + "EnvVarConfigProvider";

    /** With this system property, a program that takes properties from strangers limits the providers (CVE-2024-31141). */
    private static final String ALLOWED_CLASSES = "org.apache.kafka.automatic.config.providers";

    private static final int MAX_FILE_BYTES = 1 << 20;

    private final String prefix;
    private final Map<String, String> settings;

    ConfigProvider(String name, Map<String, String> settings) {
        this.prefix = ResolvedSettings.PROVIDERS + "." + name + ".";
        this.settings = settings;
    }

    String classKey() {
        return prefix + "class";
    }

    boolean isBuiltIn() {
        return List.of(FILE, DIRECTORY, ENVIRONMENT).contains(className());
    }

    /** The value of a variable. {@code path} is empty if the variable has none. */
    String valueOf(String path, String key) {
        String allowed = System.getProperty(ALLOWED_CLASSES, "");
        require(
                allowed.isEmpty() || ResolvedSettings.split(allowed).contains(className()),
                "the system property " + ALLOWED_CLASSES + " does not allow its provider");
        try {
            return switch (className()) {
                case FILE -> fromFile(path, key);
                case DIRECTORY -> fromDirectory(path, key);
                case ENVIRONMENT -> fromEnvironment(path, key);
                default ->
                    throw new IllegalArgumentException(classKey() + " must be " + FILE + ", " + DIRECTORY + " or "
                            + ENVIRONMENT + (className().isEmpty() ? "" : ", not " + className()));
            };
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("there is no such file");
        } catch (AccessDeniedException e) {
            throw new IllegalArgumentException("this user may not read the file");
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("the file is not UTF-8");
        } catch (IOException e) {
            throw new IllegalArgumentException("the file cannot be read: " + e.getMessage());
        }
    }

    private String className() {
        return settings.getOrDefault(classKey(), "").strip();
    }

    private String fromFile(String path, String key) throws IOException {
        require(!path.isEmpty(), "it must name a file and a key");
        var properties = new Properties();
        properties.load(new StringReader(read(Path.of(path))));
        require(properties.containsKey(key), "the file has no such key");
        return properties.getProperty(key);
    }

    private String fromDirectory(String path, String key) throws IOException {
        require(!path.isEmpty() && !key.contains("/"), "it must name a directory and a file that is directly in it");
        return read(Path.of(path, key));
    }

    private String fromEnvironment(String path, String key) {
        require(path.isEmpty(), "an environment variable has no path");
        String patternKey = prefix + "param.allowlist.pattern";
        try {
            require(
                    Pattern.matches(settings.getOrDefault(patternKey, ".*").strip(), key),
                    patternKey + " does not allow it");
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(patternKey + " is not a regular expression");
        }
        String value = System.getenv(key);
        if (value == null) {
            throw new IllegalArgumentException("the environment variable is not set");
        }
        return value;
    }

    private String read(Path file) throws IOException {
        checkAllowed(file);
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            require(bytes.length <= MAX_FILE_BYTES, "the file is larger than " + MAX_FILE_BYTES + " bytes");
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replaceFirst("^\uFEFF", "");
        }
    }

    /** Compares real paths, so that neither {@code ..} nor a symbolic link leads out of the allowed ones. */
    private void checkAllowed(Path file) throws IOException {
        String key = prefix + "param.allowed.paths";
        List<Path> allowed = ResolvedSettings.split(settings.getOrDefault(key, "")).stream()
                .map(Path::of)
                .toList();
        boolean isAllowed = allowed.isEmpty();
        for (Path path : allowed) {
            require(path.isAbsolute() && Files.exists(path), key + " must list absolute paths that exist");
            // A missing file outside the allowed paths gets the same refusal as one that is there.
            isAllowed |= Files.exists(file)
                    ? file.toRealPath().startsWith(path.toRealPath())
                    : file.toAbsolutePath().normalize().startsWith(path.normalize());
        }
        require(isAllowed, key + " does not allow it");
    }

    private static void require(boolean condition, String reason) {
        if (!condition) {
            throw new IllegalArgumentException(reason);
        }
    }
}
