package io.millrace.cli.operations;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.operations.Finding.Kind;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.BrokerHealth;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.LinkDescription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Asks one broker about the cluster and each broker about itself, in parallel, so frozen brokers cost one time-out. */
@Command(name = "doctor", description = "Lists a cluster's problems, and their remedies.")
public final class DoctorCommand implements Callable<Integer> {
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(3);

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        try (Admin admin = cluster.admin()) {
            List<CompletableFuture<NodeProbe>> named = probeBootstrapServers(admin);
            var report = DoctorReport.of(
                    isAnyStarted(named) ? examine(admin, bootstrapServers()) : examineWithoutCluster(named));
            return CommandResult.print(report.healthy(), json, report, report.lines());
        }
    }

    private List<CompletableFuture<NodeProbe>> probeBootstrapServers(Admin admin) {
        Map<String, String> properties = cluster.clientProperties();
        var timeout = Duration.ofMillis(Long.parseLong(
                requireNonNull(properties.get("bootstrap.timeout.ms")).strip()));
        return bootstrapServers().stream()
                .distinct()
                .map(address -> NodeProbe.to(address.toString(), admin.operations(), timeout))
                .toList();
    }

    private List<BrokerAddress> bootstrapServers() {
        return BrokerAddress.parseList(requireNonNull(cluster.clientProperties().get("bootstrap.servers")));
    }

    /** Returns as soon as one started broker answers, without waiting for a frozen one. */
    private static boolean isAnyStarted(List<CompletableFuture<NodeProbe>> visits) {
        var answer = new CompletableFuture<Boolean>();
        var looks = visits.stream()
                .map(pending -> pending.thenAccept(probe -> {
                    if (probe.foundStartedBroker()) {
                        answer.complete(true);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new);
        CompletableFuture.allOf(looks).thenRun(() -> answer.complete(false));
        return answer.join();
    }

    private static List<Finding> examine(Admin admin, List<BrokerAddress> bootstrapServers) {
        CompletableFuture<DescribeHealthResponse> asked = admin.operations().describeHealth();
        // A broker of the release before has no links, and does not know the call.
        CompletableFuture<List<LinkDescription>> links = admin.links().list().exceptionally(unknown -> List.of());
        DescribeClusterResponse known = admin.cluster().describe().join();
        Function<String, CompletableFuture<NodeProbe>> visit =
                address -> NodeProbe.to(address, admin.operations(), PROBE_TIMEOUT);
        var visits = new HashMap<String, CompletableFuture<NodeProbe>>();
        for (BrokerDescription broker : known.getBrokersList()) {
            visits.computeIfAbsent(new BrokerAddress(broker.getHost(), broker.getPort()).toString(), visit);
        }
        DescribeHealthResponse health = asked.join();
        boolean hasQuorum = !health.hasQuorumFailure();
        var findings = new ArrayList<Finding>();
        var running = new HashSet<Integer>();
        var answers = new ArrayList<DescribeNodeResponse>();
        for (BrokerHealth broker : health.getBrokersList()) {
            int id = broker.getShare().getId();
            NodeProbe own = broker.hasAddress()
                    ? visits.computeIfAbsent(broker.getAddress(), visit).join()
                    : null;
            findings.addAll(NodeFindings.ofRegistered(broker, own, known.getClusterId(), hasQuorum));
            if (own != null && own.found(id, known.getClusterId())) {
                answers.add(requireNonNull(own.node()));
                running.add(id);
            } else if (hasQuorum && !broker.getShare().getFenced()) {
                running.add(id);
            }
        }
        findings.addAll(ClusterFindings.of(health, running));
        StoreFindings.ofBackups(answers).ifPresent(findings::add);
        links.join().forEach(link -> LinkFindings.of(link).ifPresent(findings::add));
        ClusterFindings.ofUpgrade(answers).ifPresent(findings::add);
        findings.addAll(PartitionFindings.ofTroubled(health, running));
        findings.addAll(PartitionFindings.ofSingleReplicas(health, bootstrapServers));
        return findings;
    }

    /** For when no bootstrap server is a started broker that could describe the cluster. */
    private static List<Finding> examineWithoutCluster(List<CompletableFuture<NodeProbe>> visits) {
        var findings = new ArrayList<Finding>();
        for (CompletableFuture<NodeProbe> pending : visits) {
            NodeProbe probe = pending.join();
            if (probe.node() == null) {
                findings.add(new Finding(
                        Kind.BROKER_DOWN,
                        probe.failure(),
                        probe.isRefused()
                                ? "Start the broker there, or name another with --bootstrap-server."
                                : probe.remedy() + " Or name another with --bootstrap-server."));
            } else {
                findings.addAll(NodeFindings.ofRunning(probe.node(), false));
            }
        }
        return findings;
    }
}
