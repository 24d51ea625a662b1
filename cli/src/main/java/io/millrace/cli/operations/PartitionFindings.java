package io.millrace.cli.operations;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;

import io.millrace.cli.common.ShellWords;
import io.millrace.cli.operations.Finding.Kind;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.PartitionSample;
import io.millrace.v1.SingleReplicaTopic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The doctor's findings on partitions that lack a leader or replicas. */
final class PartitionFindings {
    private static final String WITHOUT_LEADER =
            " running without a copy that may lead: see the problems above, and the"
                    + " controller's log. As a last resort, kafka-leader-election.sh --election-type unclean elects a replica"
                    + " that may lack acknowledged records.";
    private static final String OUT_OF_SYNC = " running, and should catch up unaided; if not, check the log, the disk"
            + " and the network path to the leaders.";

    private PartitionFindings() {}

    /** @param running the brokers that have answered the doctor, or that the controller hears from */
    static List<Finding> ofTroubled(DescribeHealthResponse health, Set<Integer> running) {
        var findings = new ArrayList<Finding>();
        PartitionSample offline = health.getOffline();
        if (offline.getCount() > 0) {
            findings.add(new Finding(
                    Kind.OFFLINE,
                    problem(offline, "offline, without a leader"),
                    remedy(offline, running, WITHOUT_LEADER)));
        }
        // No replica of a partition without a leader can catch up.
        String ifRunning = offline.getCount() == 0 ? OUT_OF_SYNC : OUT_OF_SYNC + " That takes a leader.";
        PartitionSample thin = health.getUnderMinIsr();
        if (thin.getCount() > 0) {
            findings.add(new Finding(
                    Kind.UNDER_MIN_ISR,
                    problem(thin, "under min ISR, so writes with acks=all fail"),
                    remedy(thin, running, ifRunning)));
        }
        PartitionSample lacking = health.getUnderReplicated();
        if (lacking.getCount() > 0) {
            findings.add(new Finding(
                    Kind.UNDER_REPLICATED, problem(lacking, "under-replicated"), remedy(lacking, running, ifRunning)));
        }
        return findings;
    }

    static List<Finding> ofSingleReplicas(DescribeHealthResponse health, List<BrokerAddress> bootstrapServers) {
        String servers = bootstrapServers.stream().map(BrokerAddress::toString).collect(joining(","));
        var findings = new ArrayList<Finding>();
        for (SingleReplicaTopic each : health.getSingleReplicaTopicsList()) {
            findings.add(new Finding(
                    Kind.SINGLE_REPLICA,
                    "Topic " + each.getTopic() + " has " + ReportText.count(each.getPartitionCount(), "partition")
                            + " with a single replica, so one lost disk loses records.",
                    // --topic takes a regular expression, in which a dot would match other topics too.
                    "kafka-topics.sh --bootstrap-server " + ShellWords.quote(servers) + " --alter --topic "
                            + ShellWords.quote(each.getTopic().replace(".", "[.]")) + " --replication-factor "
                            + each.getAdvisedReplicationFactor()));
        }
        int unnamed = health.getSingleReplicaTopicCount() - findings.size();
        Finding other = new Finding(
                Kind.SINGLE_REPLICA,
                "A topic that you may not describe has partitions with a single replica.",
                "Run the doctor as a user who may describe every topic.");
        findings.addAll(Collections.nCopies(unnamed, other));
        return findings;
    }

    private static String problem(PartitionSample sample, String state) {
        return ReportText.count(sample.getCount(), "partition") + (sample.getCount() == 1 ? " is " : " are ") + state
                + ": " + ReportText.names(sample) + ".";
    }

    private static String remedy(PartitionSample sample, Set<Integer> running, String ifRunning) {
        Map<Boolean, List<Integer>> byRunning =
                sample.getMissingBrokerIdsList().stream().collect(partitioningBy(running::contains));
        List<Integer> down = requireNonNull(byRunning.get(false));
        List<Integer> up = requireNonNull(byRunning.get(true));
        return ((down.isEmpty() ? "" : "Bring back " + ReportText.brokers(down) + ". ")
                        + (up.isEmpty() ? "" : ReportText.brokersAre(up) + ifRunning))
                .strip();
    }
}
