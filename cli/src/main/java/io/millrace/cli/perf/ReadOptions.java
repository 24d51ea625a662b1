package io.millrace.cli.perf;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import java.text.SimpleDateFormat;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that the performance tests of consumers and of share consumers have in common. */
final class ReadOptions {
    @Option(
            names = {"--num-records", "--messages"},
            paramLabel = "N",
            required = true,
            description = "How many records to read.")
    long records;

    @Option(names = "--fetch-size", paramLabel = "BYTES", description = "max.partition.fetch.bytes. Default: 1048576.")
    private @Nullable Integer fetchBytes;

    @Option(
            names = "--timeout",
            arity = "0..1",
            fallbackValue = "10000",
            paramLabel = "MS",
            description = "Stop when no record has come for this long. Default: 10000.")
    long timeoutMs = 10_000;

    @Option(names = "--show-detailed-stats", description = "Print a line for each interval.")
    boolean isDetailed;

    @Option(names = "--reporting-interval", paramLabel = "MS", description = "Between those lines. Default: 5000.")
    long intervalMs = 5_000;

    @Option(names = "--date-format", paramLabel = "PATTERN", description = "Default: yyyy-MM-dd HH:mm:ss:SSS.")
    private String datePattern = "yyyy-MM-dd HH:mm:ss:SSS";

    @Option(names = "--hide-header", description = "Leave out the line of headings.")
    boolean hidesHeader;

    @Option(names = "--print-metrics", description = "Print a table of metrics at the end.")
    boolean printsMetrics;

    void check() {
        require(records > 0, "--num-records must be above 0");
        require(timeoutMs >= 0, "--timeout cannot be negative");
        require(intervalMs > 0, "--reporting-interval must be above 0");
    }

    SimpleDateFormat dateFormat() {
        try {
            return new SimpleDateFormat(datePattern, Locale.ROOT);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--date-format must be like yyyy-MM-dd HH:mm:ss: " + e.getMessage());
        }
    }

    Map<String, String> clientProperties(ClusterOptions cluster, @Nullable String group) {
        Map<String, String> properties = cluster.clientProperties();
        if (group != null) {
            properties.put("group.id", group);
        }
        if (fetchBytes != null) {
            properties.put("max.partition.fetch.bytes", fetchBytes.toString());
        }
        return properties;
    }

    void warnOfTimeout() {
        Output.println("WARNING: Exiting before consuming the expected number of records: timeout (" + timeoutMs
                + " ms) exceeded. Raise --timeout to wait longer.");
    }
}
