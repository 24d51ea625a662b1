package io.millrace.client.internal;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a broker listens. */
public record BrokerAddress(String host, int port) {
    private static final int MAX_PORT = 65_535;
    private static final Pattern FORM =
            Pattern.compile("(?:[\\w.-]+://)?(?:\\[(?<ipv6>[\\w:.%-]+)]|(?<name>[\\w.-]+)):(?<port>\\d{1,5})");

    /** Reads {@code host:port,host:port}; a listener name in front, as in {@code PLAINTEXT://}, is ignored. */
    public static List<BrokerAddress> parseList(String text) {
        List<BrokerAddress> addresses = Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .filter(each -> !each.isEmpty())
                .map(BrokerAddress::parse)
                .toList();
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException("at least one HOST:PORT is needed");
        }
        return addresses;
    }

    public static BrokerAddress parse(String text) {
        Matcher parts = FORM.matcher(text);
        int port = parts.matches() ? Integer.parseInt(parts.group("port")) : 0;
        if (port < 1 || port > MAX_PORT) {
            throw new IllegalArgumentException("'" + text + "' is not of the form HOST:PORT");
        }
        return new BrokerAddress(parts.group("name") == null ? parts.group("ipv6") : parts.group("name"), port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
