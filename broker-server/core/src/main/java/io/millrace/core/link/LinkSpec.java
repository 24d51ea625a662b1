package io.millrace.core.link;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.RegexCompiler;
import io.millrace.core.logging.LogFields;
import io.millrace.metadata.image.LinkSettings;
import io.millrace.metadata.image.SourceAccess;
import io.millrace.security.ClientSecurity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a caller sets on a link. A null leaves that setting as it is, or at its default. */
public record LinkSpec(
        @Nullable String bootstrapServers,
        @Nullable Map<String, String> sourceConfig,
        @Nullable String topicPattern,
        @Nullable Long throttle,
        @Nullable Boolean isPaused,
        @Nullable Boolean mayTruncate) {
    static final LinkSettings DEFAULTS = new LinkSettings(new SourceAccess(List.of(), Map.of()), ".*", 0, false, false);

    private static final int MAX_SERVERS = 100;
    private static final int MAX_CONFIG_CHARS = 256 << 10;
    private static final Pattern SERVER =
            Pattern.compile("(?:\\w+://)?((?:\\[[\\w:.%-]{1,80}]|[\\w.-]{1,253}):(\\d{1,5}))");
    private static final int MAX_PORT = 65_535;

    Outcome<LinkSettings> appliedTo(LinkSettings old) {
        Outcome<List<Address>> servers =
                bootstrapServers == null ? Outcome.ok(old.source().bootstrapServers()) : parse(bootstrapServers);
        // A client's file has other properties too, which a link has no use for.
        Map<String, String> config = Map.copyOf(Maps.filterKeys(
                requireNonNullElse(sourceConfig, old.source().config()),
                key -> key.equals("security.protocol") || ClientSecurity.isProperty(key)));
        var pattern = requireNonNullElse(topicPattern, old.topicPattern());
        long bytesPerSecond = requireNonNullElse(throttle, old.throttle());
        if (servers.isOk() && (servers.value().isEmpty() || servers.value().size() > MAX_SERVERS)) {
            return invalid("A link needs 1 to " + MAX_SERVERS + " bootstrap servers of its source.");
        }
        if (config.entrySet().stream()
                        .mapToLong(each ->
                                (long) each.getKey().length() + each.getValue().length())
                        .sum()
                > MAX_CONFIG_CHARS) {
            return invalid("The source's config may have " + MAX_CONFIG_CHARS + " characters.");
        }
        if (sourceConfig == null
                && servers.isOk()
                && !servers.value().equals(old.source().bootstrapServers())
                && config.keySet().stream().anyMatch(key -> key.startsWith("sasl."))) {
            // Otherwise a caller who does not know the credentials could have them sent to a server of their own.
            return invalid("The stored credentials are not sent to other servers. Give the source's config again.");
        }
        if (bytesPerSecond < 0) {
            return invalid("The throttle is in bytes a second, or 0 for none.");
        }
        return RegexCompiler.compile(pattern)
                .and(servers)
                .map(addresses -> new LinkSettings(
                        new SourceAccess(addresses, config),
                        pattern,
                        bytesPerSecond,
                        requireNonNullElse(isPaused, old.isPaused()),
                        requireNonNullElse(mayTruncate, old.mayTruncate())));
    }

    /** For the audit log. */
    void addTo(LogFields line) {
        if (bootstrapServers != null) {
            line.add("source", bootstrapServers);
        }
        if (sourceConfig != null) {
            line.add("source_config", "[hidden]");
        }
        if (topicPattern != null) {
            line.add("topic_pattern", topicPattern);
        }
        if (throttle != null) {
            line.add("throttle", throttle);
        }
        if (isPaused != null) {
            line.add("paused", isPaused);
        }
        if (mayTruncate != null) {
            line.add("truncate", mayTruncate);
        }
    }

    /** Leaves the config out. */
    @Override
    public String toString() {
        return "A link from " + bootstrapServers;
    }

    private static Outcome<List<Address>> parse(String list) {
        var addresses = new ArrayList<Address>();
        for (String server : Text.splitAtCommas(list)) {
            Matcher parts = SERVER.matcher(server);
            if (!parts.matches() || Integer.parseInt(parts.group(2)) > MAX_PORT) {
                return invalid("The source's bootstrap server " + Text.quote(server) + " is not HOST:PORT.");
            }
            addresses.add(Address.parse(parts.group(1)));
        }
        return Outcome.ok(List.copyOf(addresses));
    }

    private static <T> Outcome<T> invalid(String message) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, message);
    }
}
