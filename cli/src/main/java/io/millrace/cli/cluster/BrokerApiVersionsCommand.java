package io.millrace.cli.cluster;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.admin.Admin;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.KafkaApi;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Flags, output and exit codes are those of Kafka's kafka-broker-api-versions.sh. */
@Command(name = "broker-api-versions", description = "Lists the Kafka APIs and versions that each live broker serves.")
public final class BrokerApiVersionsCommand implements Runnable {
    /** Containers run this as a health check, which must not wait long for some other broker. */
    private static final int BROKER_TIMEOUT_SECONDS = 5;

    /** Kafka's tool has a line for each API that clients can use, and these are the ones that no broker serves. */
    private static final Map<Integer, String> NOT_SERVED = Map.ofEntries(
            Map.entry(71, "GetTelemetrySubscriptions"),
            Map.entry(72, "PushTelemetry"),
            Map.entry(76, "ShareGroupHeartbeat"),
            Map.entry(77, "ShareGroupDescribe"),
            Map.entry(78, "ShareFetch"),
            Map.entry(79, "ShareAcknowledge"),
            Map.entry(83, "InitializeShareGroupState"),
            Map.entry(84, "ReadShareGroupState"),
            Map.entry(85, "WriteShareGroupState"),
            Map.entry(86, "DeleteShareGroupState"),
            Map.entry(87, "ReadShareGroupStateSummary"),
            Map.entry(88, "StreamsGroupHeartbeat"),
            Map.entry(89, "StreamsGroupDescribe"),
            Map.entry(90, "DescribeShareGroupOffsets"),
            Map.entry(91, "AlterShareGroupOffsets"),
            Map.entry(92, "DeleteShareGroupOffsets"),
            Map.entry(93, "StreamsGroupTopologyDescriptionUpdate"),
            Map.entry(94, "UnregisterController"));

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    public void run() {
        try (Admin admin = cluster.admin()) {
            var reports = new ArrayList<CompletableFuture<String>>();
            for (BrokerDescription broker : admin.cluster().describe().join().getBrokersList()) {
                if (!broker.getFenced()) {
                    reports.add(admin.features()
                            .apiVersions(broker.getId())
                            .orTimeout(BROKER_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                            .thenApply(BrokerApiVersionsCommand::table)
                            .exceptionally(BrokerApiVersionsCommand::error)
                            .thenApply(report -> heading(broker) + " -> " + report));
                }
            }
            CommandFailure.require(!reports.isEmpty(), "The cluster has no live broker");
            reports.forEach(report -> Output.println(report.join()));
        }
    }

    private static String heading(BrokerDescription broker) {
        return OneLine.of(broker.getHost() + ":" + broker.getPort() + " (id: " + broker.getId() + " rack: "
                + (broker.hasRack() ? broker.getRack() : "null") + " isFenced: false)");
    }

    private static String table(List<KafkaApi> apis) {
        var lines = new TreeMap<Integer, String>();
        NOT_SERVED.forEach((key, name) -> lines.put(key, name + "(" + key + "): UNSUPPORTED"));
        for (KafkaApi api : apis) {
            String from = api.getMinVersion() == api.getMaxVersion() ? "" : api.getMinVersion() + " to ";
            lines.put(
                    api.getKey(),
                    api.getName() + "(" + api.getKey() + "): " + from + api.getMaxVersion() + " [usable: "
                            + api.getMaxVersion() + "]");
        }
        return "(\n\t" + String.join(",\n\t", lines.values()) + "\n)";
    }

    /** As in Kafka, one broker's failure does not change the exit code. */
    private static String error(Throwable failure) {
        Throwable cause = CommandErrors.unwrap(failure);
        return "ERROR: "
                + (cause instanceof TimeoutException
                        ? "No answer within " + BROKER_TIMEOUT_SECONDS + " s"
                        : OneLine.of(String.valueOf(cause.getMessage())));
    }
}
