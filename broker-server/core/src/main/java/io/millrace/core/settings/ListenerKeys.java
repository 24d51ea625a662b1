package io.millrace.core.settings;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The keys of the form {@code listener.name.NAME.KEY}, which set something for one listener. */
public final class ListenerKeys {
    private static final String PREFIX = "listener.name.";
    private static final Pattern KEY = Pattern.compile(
            "listener\\.name\\.([a-z0-9_.-]+?)\\.("
                    + "(?:(?:plain|scram-sha-256|scram-sha-512|oauthbearer|gssapi)\\.)?"
                    + "(sasl\\.(?:jaas\\.config|(?:oauthbearer|kerberos|login|server\\.callback)\\..+)|connections\\.max\\.reauth\\.ms)"
                    + "|(ssl\\.(?!allow\\.|ssl\\.|sasl\\.).+|sasl\\.enabled\\.mechanisms|sasl\\.server\\.max\\.receive\\.size|max\\.connection\\.creation\\.rate|max\\.connections))");
    private static final Pattern STORES = Pattern.compile("ssl\\.(keystore\\.|truststore\\.|key\\.password).*");

    private ListenerKeys() {}

    static String prefixOf(String listenerName) {
        return PREFIX + listenerName.toLowerCase(Locale.ROOT) + ".";
    }

    /** The listener's name in upper case, or null if it is no such key. */
    public static @Nullable String listenerOf(String key) {
        Matcher parts = KEY.matcher(key);
        return parts.matches() ? parts.group(1).toUpperCase(Locale.ROOT) : null;
    }

    /** The key without its listener prefix, or null if it is no such key. */
    static @Nullable String baseOf(String key) {
        Matcher parts = KEY.matcher(key);
        return parts.matches() ? requireNonNullElse(parts.group(3), parts.group(4)) : null;
    }

    /** Whether the key limits one listener's connections. As in Kafka, such a limit can change while a broker runs. */
    public static boolean isConnectionLimit(String key) {
        return requireNonNullElse(baseOf(key), "").startsWith("max.connection");
    }

    /** As in Kafka, key stores and trust stores can change while a broker runs. */
    static boolean isDynamic(String baseKey) {
        return STORES.matcher(baseKey).matches();
    }
}
