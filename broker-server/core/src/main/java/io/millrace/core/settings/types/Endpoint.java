package io.millrace.core.settings.types;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a port. An IPv6 host is held without its brackets. */
public record Endpoint(String host, int port) {
    private static final Pattern SYNTAX =
            Pattern.compile("(?:\\[([0-9a-fA-F:.]+(?:%[\\w.-]+)?)]|([\\w.-]{0,255})):(\\d{1,5})");
    private static final Pattern WILDCARD = Pattern.compile("[0.:]*");
    private static final int MAX_PORT = 65_535;

    static Endpoint parse(String text) {
        Matcher parts = SYNTAX.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > MAX_PORT) {
            throw new IllegalArgumentException();
        }
        String host = parts.group(1) == null ? parts.group(2) : parts.group(1);
        return new Endpoint(host, Integer.parseInt(parts.group(3)));
    }

    /** An endpoint to connect to, so neither the host nor the port may be left open. */
    static Endpoint parseRemote(String text) {
        Endpoint endpoint = parse(text);
        if (endpoint.host.isEmpty() || endpoint.port == 0) {
            throw new IllegalArgumentException();
        }
        return endpoint;
    }

    public boolean isWildcard() {
        return WILDCARD.matcher(host).matches();
    }

    public boolean isLocal() {
        return isWildcard() || host.matches("(?i)localhost\\.?|127(\\.\\d+){3}|::1");
    }

    public boolean isIpv6() {
        return host.contains(":");
    }

    @Override
    public String toString() {
        return (isIpv6() ? "[" + host + "]" : host) + ":" + port;
    }
}
