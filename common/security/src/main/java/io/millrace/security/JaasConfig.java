package io.millrace.security;

import static java.util.Map.entry;

import java.io.IOException;
import java.io.StreamTokenizer;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.auth.login.Configuration;
import org.jspecify.annotations.Nullable;

/** Reads a login module's options from {@code sasl.jaas.config}, or from the JVM's login configuration. */
public final class JaasConfig {
    private static final String SYNTAX = "must have the form: LoginModule required name=\"value\" ... ;";
    private static final Set<String> FLAGS = Set.of("required", "requisite", "sufficient", "optional");

    private JaasConfig() {}

    /**
     * Null if neither the property nor the JVM's configuration has the mechanism's login module.
     *
     * @param sections where to look in the JVM's configuration; the first that exists counts
     */
    public static @Nullable Map<String, String> options(
            SecurityProperties properties, String key, SaslMechanism mechanism, String... sections) {
        String text = properties.find(key);
        if (text == null) {
            return fromJvm(mechanism, sections);
        }
        List<String> words = words(text);
        if (words.size() < 3
                || words.size() % 3 != 0
                || !FLAGS.contains(words.get(1).toLowerCase(Locale.ROOT))
                || !words.get(words.size() - 1).equals(";")) {
            throw properties.invalid(key, SYNTAX);
        }
        if (!serves(words.get(0), mechanism)) {
            throw properties.invalid(
                    key,
                    "must name " + moduleOf(mechanism) + " for the mechanism " + mechanism
                            + "; no other module can be loaded");
        }
        var options = new HashMap<String, String>();
        for (int i = 2; i < words.size() - 1; i += 3) {
            if (!words.get(i + 1).equals("=")) {
                throw properties.invalid(key, SYNTAX);
            }
            options.put(words.get(i), words.get(i + 2));
        }
        return options;
    }

    private static @Nullable Map<String, String> fromJvm(SaslMechanism mechanism, String... sections) {
        if (System.getProperty("java.security.auth.login.config") == null) {
            return null;
        }
        try {
            return Stream.of(sections)
                    .map(Configuration.getConfiguration()::getAppConfigurationEntry)
                    .filter(Objects::nonNull)
                    .limit(1)
                    .flatMap(Stream::of)
                    .filter(entry -> entry.getLoginModuleName().equals(moduleOf(mechanism)))
                    .findFirst()
                    .map(entry -> entry.getOptions().entrySet().stream()
                            .collect(Collectors.toMap(Map.Entry::getKey, option -> String.valueOf(option.getValue()))))
                    .orElse(null);
        } catch (SecurityException mayQuoteTheFile) {
            throw new IllegalArgumentException(
                    "The file that java.security.auth.login.config names is missing or malformed");
        }
    }

    /** Accepts the PLAIN and the SCRAM module alike: they have the same options, and clients often mix them up. */
    private static boolean serves(String module, SaslMechanism mechanism) {
        return (mechanism == SaslMechanism.PLAIN || mechanism.isScram())
                ? module.equals(moduleOf(SaslMechanism.PLAIN)) || module.equals(moduleOf(SaslMechanism.SCRAM_SHA_256))
                : module.equals(moduleOf(mechanism));
    }

    static String moduleOf(SaslMechanism mechanism) {
        return switch (mechanism) {
            case PLAIN -> "org.apache.kafka.common.security.plain.PlainLoginModule";
            case SCRAM_SHA_256, SCRAM_SHA_512 -> "org.apache.kafka.common.security.scram.ScramLoginModule";
            case OAUTHBEARER -> "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule";
            case GSSAPI -> "com.sun.security.auth.module.Krb5LoginModule";
        };
    }

    private static List<String> words(String text) {
        var tokens = new StreamTokenizer(new StringReader(text));
        tokens.resetSyntax();
        tokens.whitespaceChars(0, ' ');
        tokens.wordChars('!', 0xFF);
        "=;/".chars().forEach(tokens::ordinaryChar);
        "\"'".chars().forEach(tokens::quoteChar);
        tokens.slashSlashComments(true);
        tokens.slashStarComments(true);
        var words = new ArrayList<String>();
        try {
            while (tokens.nextToken() != StreamTokenizer.TT_EOF) {
                words.add(tokens.sval == null ? Character.toString(tokens.ttype) : tokens.sval);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return words;
    }
}
