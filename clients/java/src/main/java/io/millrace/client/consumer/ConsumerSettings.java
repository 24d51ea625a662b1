package io.millrace.client.consumer;

import io.millrace.client.internal.ClientProperties;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;

/**
 * A consumer's properties, checked.
 *
 * @param groupId empty without a group; likewise {@code instanceId} and {@code assignor}
 */
record ConsumerSettings(
        String groupId,
        String instanceId,
        String assignor,
        ResetStrategy reset,
        boolean isAutoCommit,
        int commitIntervalMs,
        int maxPollRecords,
        int maxPollBytes,
        int maxPollIntervalMs,
        int heartbeatIntervalMs,
        int responseBytes,
        io.millrace.v1.IsolationLevel isolation,
        boolean checksCrcs,
        boolean mayCreateTopics) {

    private static final String BY_DURATION = "by_duration:";

    static ConsumerSettings of(ClientProperties settings) {
        String groupId = settings.text("group.id", "");
        boolean isAutoCommit = settings.flag("enable.auto.commit", !groupId.isEmpty());
        ClientProperties.require(!isAutoCommit || !groupId.isEmpty(), "enable.auto.commit needs a group.id");
        settings.choice(
                "group.protocol",
                "consumer",
                "consumer",
                "classic"); // Only validated: a group accepts members of both protocols.
        int maxPollBytes = settings.intFrom(1, "fetch.max.bytes", 50 << 20);
        boolean isCommittedOnly =
                settings.choice("isolation.level", IsolationLevel.READ_UNCOMMITTED) == IsolationLevel.READ_COMMITTED;
        return new ConsumerSettings(
                groupId,
                settings.text("group.instance.id", ""),
                assignorOf(settings),
                resetOf(settings),
                isAutoCommit,
                settings.intFrom(0, "auto.commit.interval.ms", 5_000),
                settings.intFrom(1, "max.poll.records", 500),
                maxPollBytes,
                settings.intFrom(1, "max.poll.interval.ms", 300_000),
                settings.intFrom(1, "heartbeat.interval.ms", 1_000),
                Math.min(maxPollBytes, settings.intFrom(1, "max.partition.fetch.bytes", 1 << 20)),
                isCommittedOnly
                        ? io.millrace.v1.IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED
                        : io.millrace.v1.IsolationLevel.ISOLATION_LEVEL_READ_UNCOMMITTED,
                settings.flag("check.crcs", true),
                settings.flag("allow.auto.create.topics", true));
    }

    boolean hasGroup() {
        return !groupId.isEmpty();
    }

    private static String assignorOf(ClientProperties settings) {
        String first = settings.list("partition.assignment.strategy").stream()
                .findFirst()
                .orElse("");
        String counterpart = switch (first.replace("org.apache.kafka.clients.consumer.", "")) {
            case "" -> "";
            case "RangeAssignor" -> "range";
            case "RoundRobinAssignor" -> "roundrobin";
            case "StickyAssignor", "CooperativeStickyAssignor" -> "sticky";
            default ->
                throw new IllegalArgumentException(
                        "partition.assignment.strategy must name Kafka's range, round-robin or a sticky assignor, not "
                                + first);
        };
        return settings.text("group.remote.assignor", counterpart);
    }

    private static ResetStrategy resetOf(ClientProperties settings) {
        String value = settings.text("auto.offset.reset", "latest").toLowerCase(Locale.ROOT);
        String message =
                "auto.offset.reset must be earliest, latest, none or like by_duration:PT1H, not '" + value + "'";
        try {
            return switch (value) {
                case "earliest" -> ResetStrategy.Fixed.EARLIEST;
                case "latest" -> ResetStrategy.Fixed.LATEST;
                case "none" -> ResetStrategy.Fixed.NONE;
                default -> {
                    ClientProperties.require(value.startsWith(BY_DURATION), message);
                    Duration duration = Duration.parse(value.substring(BY_DURATION.length()));
                    ClientProperties.require(!duration.isNegative(), message);
                    yield new ResetStrategy.Ago(duration);
                }
            };
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(message, e);
        }
    }
}
