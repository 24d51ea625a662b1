package io.millrace.cli.cluster;

import static picocli.CommandLine.ScopeType.INHERIT;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Table;
import io.millrace.cli.common.Table.Column;
import io.millrace.client.admin.Admin;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.DescribeClusterResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** Flags, output and exit codes are those of Kafka's kafka-cluster.sh. */
@Command(
        name = "cluster",
        description = "Shows the cluster's id and its brokers, and unregisters one.",
        subcommands = {ClusterCommand.UnregisterController.class, ClusterCommand.ApiVersions.class})
public final class ClusterCommand {
    private static final int WIDTH = 10;
    private static final int LAST_WIDTH = 15;

    record EndpointJson(
            int id, String host, int port, @Nullable String rack, String state, String endpointType) {
        static EndpointJson of(BrokerDescription broker) {
            return new EndpointJson(
                    broker.getId(),
                    broker.getHost(),
                    broker.getPort(),
                    broker.hasRack() ? broker.getRack() : null,
                    broker.getFenced() ? "fenced" : "unfenced",
                    "broker");
        }
    }

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "-b", hidden = true, scope = INHERIT)
    void servers(String servers) {
        cluster.useServers(servers);
    }

    @Option(
            names = {"-c", "--config"},
            hidden = true,
            scope = INHERIT)
    void configFile(Path file) {
        cluster.useConfigFile(file);
    }

    @Command(name = "cluster-id", description = "Prints the cluster's id.")
    void clusterId(@Mixin JsonOption json) {
        String id = describe().getClusterId();
        if (json.isChosen()) {
            json.print(Map.of("cluster_id", id));
        } else {
            Output.println("Cluster ID: " + id);
        }
    }

    @Command(name = "list-endpoints", description = "Lists the live brokers.")
    void listEndpoints(
            @Option(names = "--include-fenced-brokers", description = "List those that are down too.")
                    boolean fencedToo,
            @Mixin JsonOption json) {
        List<EndpointJson> endpoints = describe().getBrokersList().stream()
                .filter(broker -> fencedToo || !broker.getFenced())
                .map(EndpointJson::of)
                .toList();
        if (json.isChosen()) {
            json.print(endpoints);
            return;
        }
        var table = Table.spaced(List.of(
                Column.fixed(WIDTH, "ID"),
                Column.fixed(longest(endpoints.stream().map(EndpointJson::host)), "HOST"),
                Column.fixed(WIDTH, "PORT"),
                Column.fixed(longest(endpoints.stream().map(EndpointJson::rack).filter(Objects::nonNull)), "RACK"),
                Column.fixed(WIDTH, "STATE"),
                Column.fixed(LAST_WIDTH, "ENDPOINT_TYPE")));
        endpoints.forEach(each -> table.row(
                each.id(), each.host(), each.port(), String.valueOf(each.rack()), each.state(), each.endpointType()));
        Output.print(table.text());
    }

    @Command(name = "unregister", description = "Removes a broker's registration.")
    void unregister(
            @Option(
                            names = {"--id", "-i"},
                            required = true,
                            paramLabel = "ID",
                            description = "The broker.")
                    int id) {
        try (Admin admin = cluster.admin()) {
            CommandErrors.awaitChange(admin.replicas().unregisterBroker(id));
        }
        Output.println("Broker " + id + " is no longer registered.");
    }

    private DescribeClusterResponse describe() {
        try (Admin admin = cluster.admin()) {
            return admin.cluster().describe().join();
        }
    }

    private static int longest(Stream<String> cells) {
        return cells.mapToInt(String::length).max().orElse(WIDTH);
    }

    @Command(name = "unregister-controller", hidden = true)
    static final class UnregisterController implements Runnable {
        @Unmatched
        List<String> ignored = new ArrayList<>();

        @Override
        public void run() {
            throw new CommandFailure(
                    "Controllers do not register here; kafka-metadata-quorum.sh remove-controller takes a voter out");
        }
    }

    @Command(name = "api-versions", hidden = true)
    static final class ApiVersions implements Runnable {
        @Override
        public void run() {
            throw new CommandFailure("This tool speaks gRPC, which has no API versions;"
                    + " docs/kafka-protocol.md lists those of the Kafka protocol");
        }
    }
}
