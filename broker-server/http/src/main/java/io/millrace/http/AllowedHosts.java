package io.millrace.http;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.files.LocalHostName;
import io.netty.util.NetUtil;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The Host headers that this node accepts, which guards against DNS rebinding: a web page can point a name of its own
 * at any address, and could then read the responses. An IP address cannot be rebound, so each one is accepted.
 */
final class AllowedHosts {
    private static final Pattern HOST = Pattern.compile("(\\[[^]]+]|[^:]+?)\\.?(:\\d*)?");

    private final Set<String> names;

    AllowedHosts(NodeConfig config) {
        Stream<String> ofListeners = Stream.of(
                        config.brokerListeners().stream(),
                        Stream.ofNullable(config.controllerListener()),
                        Stream.ofNullable(config.httpListener()))
                .flatMap(listeners -> listeners)
                .flatMap(listener ->
                        Stream.of(listener.bind().host(), listener.advertised().host()));
        Stream<String> own = Stream.concat(ofListeners, Stream.of("localhost", LocalHostName.read()))
                .flatMap(name -> Stream.of(name, name.replaceFirst("\\..*", "")));
        names = Stream.concat(own, config.get(BrokerSettings.HTTP_ALLOWED_HOSTS).stream())
                .map(name -> name.toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Takes the value of a Host header. */
    boolean allows(String header) {
        Matcher parts = HOST.matcher(header.toLowerCase(Locale.ROOT));
        return parts.matches()
                && (names.contains("*")
                        || names.contains(parts.group(1))
                        || NetUtil.isValidIpV4Address(parts.group(1))
                        || NetUtil.isValidIpV6Address(parts.group(1)));
    }
}
