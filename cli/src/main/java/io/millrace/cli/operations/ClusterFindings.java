package io.millrace.cli.operations;

import io.millrace.cli.operations.Finding.Kind;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.PartitionSample;
import io.millrace.v1.VoterHealth;
import java.util.ArrayList;
import java.util.List;

/** What is wrong with the quorum and the partitions. */
final class ClusterFindings {
    private ClusterFindings() {}

    static List<Finding> of(DescribeHealthResponse health) {
        var findings = new ArrayList<Finding>();
        if (health.hasQuorumFailure()) {
            findings.add(new Finding(
                    Kind.NO_QUORUM,
                    health.getQuorumFailure() + " No leader can be elected and no topic changed; what is said of"
                            + " partitions here is what that broker last knew.",
                    "Start the voters that are down, until a majority runs, and check that they can reach each"
                            + " other's controller listeners."));
        }
        health.getVotersList().stream()
                .filter(voter -> voter.getSilent() || voter.getEntriesBehind() > 0)
                .forEach(voter -> findings.add(ofVoter(voter)));
        PartitionSample offline = health.getOffline();
        if (offline.getCount() > 0) {
            findings.add(new Finding(
                    Kind.OFFLINE,
                    are(offline) + " offline, without a leader: " + Words.names(offline) + ".",
                    "Bring back " + Words.brokers(offline.getMissingBrokerIdsList()) + ". As a last resort,"
                            + " kafka-leader-election.sh --election-type unclean elects a replica that may lack"
                            + " acknowledged records."));
        }
        PartitionSample thin = health.getUnderMinIsr();
        if (thin.getCount() > 0) {
            findings.add(new Finding(
                    Kind.UNDER_MIN_ISR,
                    are(thin) + " under min ISR, so writes with acks=all fail: " + Words.names(thin) + ".",
                    catchUp(thin)));
        }
        PartitionSample lacking = health.getUnderReplicated();
        if (lacking.getCount() > 0) {
            findings.add(new Finding(
                    Kind.UNDER_REPLICATED,
                    are(lacking) + " under-replicated: " + Words.names(lacking) + ".",
                    catchUp(lacking)));
        }
        health.getHoldsList()
                .forEach(hold -> findings.add(new Finding(
                        Kind.HELD_BACK,
                        hold,
                        "Bring back or add brokers, or free disk space; it then goes on by itself."
                                + " millrace balance --dry-run shows the plan.")));
        return findings;
    }

    private static Finding ofVoter(VoterHealth voter) {
        String name = "Voter " + voter.getId() + " at " + voter.getAddress();
        return voter.getSilent()
                ? new Finding(
                        Kind.VOTER,
                        name + " is silent.",
                        "Start it, or check that the controller can reach that address. If it is gone for good,"
                                + " replace it with kafka-metadata-quorum.sh remove-controller and add-controller.")
                : new Finding(
                        Kind.VOTER,
                        name + " is behind by " + Words.count(voter.getEntriesBehind(), "change") + ".",
                        "Stop no other voter until it has caught up. If it does not, check its disk and its log.");
    }

    private static String are(PartitionSample sample) {
        return Words.count(sample.getCount(), "partition") + (sample.getCount() == 1 ? " is" : " are");
    }

    private static String catchUp(PartitionSample sample) {
        return "Bring back " + Words.brokers(sample.getMissingBrokerIdsList()) + ". One that is running catches up by"
                + " itself; if it does not, check its log, its disk and its way to the leaders.";
    }
}
