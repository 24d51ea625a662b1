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

/** Asks one broker about the cluster and each about itself, all at once, so that what hangs costs one short wait. */
@Command(name = "doctor", description = "Names what is wrong with a cluster, and the mend.")
public final class DoctorCommand implements Callable<Integer> {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        try (Admin admin = cluster.admin()) {
            List<CompletableFuture<Visit>> named = visitNamedBrokers(admin);
            var report =
                    DoctorReport.of(isAnyStarted(named) ? examine(admin, bootstrapServers()) : examineAlone(named));
            return Verdicts.give(report.healthy(), json, report, report.lines());
        }
    }

    private List<CompletableFuture<Visit>> visitNamedBrokers(Admin admin) {
        Map<String, String> properties = cluster.clientProperties();
        var patience = Duration.ofMillis(Long.parseLong(
                requireNonNull(properties.get("bootstrap.timeout.ms")).strip()));
        return bootstrapServers().stream()
                .distinct()
                .map(address -> Visit.to(address.toString(), admin.operations(), patience))
                .toList();
    }

    private List<BrokerAddress> bootstrapServers() {
        return BrokerAddress.parseList(requireNonNull(cluster.clientProperties().get("bootstrap.servers")));
    }

    /** Returns at the first, without waiting for one that is frozen. */
    private static boolean isAnyStarted(List<CompletableFuture<Visit>> visits) {
        var answer = new CompletableFuture<Boolean>();
        var looks = visits.stream()
                .map(pending -> pending.thenAccept(visit -> {
                    if (visit.foundStartedBroker()) {
                        answer.complete(true);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new);
        CompletableFuture.allOf(looks).thenRun(() -> answer.complete(false));
        return answer.join();
    }

    private static List<Finding> examine(Admin admin, List<BrokerAddress> bootstrapServers) {
        CompletableFuture<DescribeHealthResponse> asked = admin.operations().describeHealth();
        DescribeClusterResponse known = admin.cluster().describe().join();
        Function<String, CompletableFuture<Visit>> visit = address -> Visit.to(address, admin.operations(), PATIENCE);
        var visits = new HashMap<String, CompletableFuture<Visit>>();
        for (BrokerDescription broker : known.getBrokersList()) {
            visits.computeIfAbsent(new BrokerAddress(broker.getHost(), broker.getPort()).toString(), visit);
        }
        DescribeHealthResponse health = asked.join();
        boolean hasQuorum = !health.hasQuorumFailure();
        var findings = new ArrayList<Finding>();
        var running = new HashSet<Integer>();
        for (BrokerHealth broker : health.getBrokersList()) {
            int id = broker.getShare().getId();
            Visit own = broker.hasAddress()
                    ? visits.computeIfAbsent(broker.getAddress(), visit).join()
                    : null;
            findings.addAll(NodeFindings.ofRegistered(broker, own, known.getClusterId(), hasQuorum));
            if ((own != null && own.found(id, known.getClusterId()))
                    || (hasQuorum && !broker.getShare().getFenced())) {
                running.add(id);
            }
        }
        findings.addAll(ClusterFindings.of(health, running));
        findings.addAll(PartitionFindings.ofTroubled(health, running));
        findings.addAll(PartitionFindings.ofSingleReplicas(health, bootstrapServers));
        return findings;
    }

    /** None of them can speak for the cluster. */
    private static List<Finding> examineAlone(List<CompletableFuture<Visit>> visits) {
        var findings = new ArrayList<Finding>();
        for (CompletableFuture<Visit> pending : visits) {
            Visit visit = pending.join();
            if (visit.node() == null) {
                findings.add(new Finding(
                        Kind.BROKER_DOWN,
                        visit.failure(),
                        visit.isRefused()
                                ? "Start the broker there, or name another with --bootstrap-server."
                                : visit.mend() + " Or name another with --bootstrap-server."));
            } else {
                findings.addAll(NodeFindings.ofRunning(visit.node(), false));
            }
        }
        return findings;
    }
}
