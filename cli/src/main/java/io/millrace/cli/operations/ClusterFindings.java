package io.millrace.cli.operations;

import io.millrace.cli.operations.Finding.Kind;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.VoterHealth;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The doctor's findings on the quorum, and on the work that the controller holds back. */
final class ClusterFindings {
    private ClusterFindings() {}

    /** @param running the brokers that have answered the doctor, or that the controller hears from */
    static List<Finding> of(DescribeHealthResponse health, Set<Integer> running) {
        List<Integer> down = health.getBrokersList().stream()
                .map(broker -> broker.getShare().getId())
                .filter(id -> !running.contains(id))
                .toList();
        var findings = new ArrayList<Finding>();
        if (health.hasQuorumFailure()) {
            findings.add(new Finding(
                    Kind.NO_QUORUM,
                    health.getQuorumFailure() + " Without it no leader can be elected and no topic changed. What is"
                            + " said of partitions here is what that broker last knew, and more may be in trouble.",
                    (down.isEmpty()
                                    ? "Every broker is running. Start any node that is only a controller and is down,"
                                    : "Start the voters that are down, until a majority runs,")
                            + " and check that all nodes can reach the controller listeners."));
        }
        health.getVotersList().stream()
                .filter(voter -> voter.getSilent() || voter.getEntriesBehind() > 0)
                .forEach(voter -> findings.add(ofVoter(voter, running.contains(voter.getId()))));
        String room = (down.isEmpty() ? "Add" : "Bring back " + ReportText.brokers(down) + ", add")
                + " brokers or free disk space; it then goes on by itself. millrace balance --dry-run shows the plan.";
        health.getHoldsList().forEach(hold -> findings.add(new Finding(Kind.HELD_BACK, hold, room)));
        return findings;
    }

    /** A reminder, if a started broker's release supports a higher feature level than the cluster's. */
    static Optional<Finding> ofUpgrade(List<DescribeNodeResponse> brokers) {
        List<DescribeNodeResponse> started =
                brokers.stream().filter(DescribeNodeResponse::getStarted).toList();
        int level = started.stream()
                .mapToInt(DescribeNodeResponse::getClusterFeatureLevel)
                .reduce(0, Math::max);
        int supported = started.stream()
                .mapToInt(broker -> broker.getRelease().getMaxLevel())
                .reduce(0, Math::max);
        return supported <= level
                ? Optional.empty()
                : Optional.of(new Finding(
                        Kind.UPGRADE_OPEN,
                        "An upgrade is open: the cluster is at feature level " + level + ", so what level " + supported
                                + " adds is refused.",
                        "See millrace upgrade status. Once no node needs to go back, run: millrace upgrade finalize"));
    }

    private static Finding ofVoter(VoterHealth voter, boolean isRunning) {
        String name = "Voter " + voter.getId() + " at " + voter.getAddress();
        if (!voter.getSilent()) {
            return new Finding(
                    Kind.VOTER,
                    name + " is behind by " + ReportText.count(voter.getEntriesBehind(), "change") + ".",
                    "Stop no other voter until it has caught up. If it does not, check its disk and its log.");
        }
        return new Finding(
                Kind.VOTER,
                name + " is silent.",
                isRunning
                        ? "Its broker is running, so check that the controller can reach that address."
                        : "If it runs, check that the controller can reach that address; if not, start it. If it is"
                                + " gone for good, replace it with kafka-metadata-quorum.sh remove-controller and"
                                + " add-controller.");
    }
}
