package io.millrace.cli.operations;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.operations.Finding.Kind;
import io.millrace.common.Text;
import io.millrace.v1.BrokerHealth;
import io.millrace.v1.BrokerShare;
import io.millrace.v1.CoordinatorMemory;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DiskSpace;
import io.millrace.v1.SharePartitionProblem;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The doctor's findings on one broker, from its DescribeNode response or the lack of one. */
final class NodeFindings {
    private static final int NEARLY_FULL_PERCENT = 90;
    private static final int COORDINATOR_FULL_PERCENT = 80;

    /** Linux's default hard limit, to which the JVM raises the soft limit. A lower one has been set explicitly. */
    private static final long LEAST_FILE_LIMIT = 4096;

    private static final String RAISE_FILE_LIMIT = "Raise the hard limit to 100000 or more (ulimit -n, LimitNOFILE in"
            + " systemd, --ulimit nofile in Docker), and restart the broker.";
    private static final String FIX_ADDRESS = "Set its advertised.listeners to an address of its own that %s can"
            + " reach, and restart it. If the address is right, look for a firewall or a frozen process.";

    private NodeFindings() {}

    /**
     * Findings on a broker that the controller has registered.
     *
     * @param probe of its advertised address; null if it has none on this listener
     * @param hasQuorum without a quorum no broker is fenced or unfenced, so the broker's state may be stale
     */
    static List<Finding> ofRegistered(
            BrokerHealth broker, @Nullable NodeProbe probe, String clusterId, boolean hasQuorum) {
        BrokerShare share = broker.getShare();
        String name = "Broker " + share.getId();
        DescribeNodeResponse found = probe == null ? null : probe.node();
        var findings = new ArrayList<Finding>();
        if (probe != null && found != null && probe.found(share.getId(), clusterId)) {
            findings.addAll(ofRunning(found, hasQuorum));
            if (found.getStarted() && share.getFenced() && hasQuorum) {
                findings.add(new Finding(
                        Kind.BROKER_DOWN,
                        name + " is running, but the controller has fenced it.",
                        "Unless it is stopping, check that it can reach the controllers; its log says what it meets."));
            }
        } else if (share.getFenced()) {
            findings.add(down(share, probe));
        } else if (probe == null) {
            findings.add(new Finding(
                    Kind.ADDRESS,
                    name + " lacks the listener that this command came in by, so its clients cannot reach it.",
                    "Give it the same listener names as the others have, and restart it."));
        } else if (found != null) {
            findings.add(new Finding(
                    Kind.ADDRESS,
                    name + " advertises " + probe.address() + ", which from here reaches broker " + found.getNodeId()
                            + (found.getClusterId().equals(clusterId) ? "." : " of another cluster."),
                    "Set its advertised.listeners to an address of its own, and restart it."));
        } else if (hasQuorum) {
            findings.add(new Finding(
                    Kind.ADDRESS,
                    name + " cannot be reached at the address that it advertises. " + probe.failure(),
                    FIX_ADDRESS.formatted("clients")));
        } else {
            findings.add(new Finding(Kind.BROKER_DOWN, name + " seems to be down. " + probe.failure(), probe.remedy()));
        }
        if (broker.hasPeerFailure()) {
            findings.add(new Finding(
                    Kind.ADDRESS,
                    name + " cannot be reached by other brokers. " + CommandErrors.sentence(broker.getPeerFailure()),
                    FIX_ADDRESS.formatted("they")));
        }
        return findings;
    }

    /** Findings from a broker's own DescribeNode response. */
    static List<Finding> ofRunning(DescribeNodeResponse node, boolean hasQuorum) {
        String name = "Broker " + node.getNodeId();
        var findings = new ArrayList<Finding>();
        if (!node.getStarted()) {
            findings.add(notReady(name, hasQuorum));
        }
        // A disk that the balancer will not fill further is full for the cluster.
        int fullPercent = Math.min(NEARLY_FULL_PERCENT, node.getMaxDiskPercent());
        node.getDisksList().forEach(disk -> ofDisk(name, disk, fullPercent).ifPresent(findings::add));
        findings.addAll(IntegrityFindings.of(name, node.getIntegrity()));
        if (node.hasStore()) {
            StoreFindings.of(name, node.getStore()).ifPresent(findings::add);
        }
        node.getCoordinatorsList().stream()
                .filter(each -> percent(each.getUsedBytes(), each.getLimitBytes()) >= COORDINATOR_FULL_PERCENT)
                .forEach(each -> findings.add(ofCoordinator(name, each)));
        node.getShareProblemsList().forEach(each -> findings.add(ofSharePartition(name, each)));
        long limit = node.getMaxOpenFiles();
        if (node.hasMaxOpenFiles() && limit < LEAST_FILE_LIMIT) {
            findings.add(new Finding(
                    Kind.FILE_LIMIT, name + " has a low limit on open files: " + limit + ".", RAISE_FILE_LIMIT));
        } else if (node.hasMaxOpenFiles() && percent(node.getOpenFiles(), limit) >= NEARLY_FULL_PERCENT) {
            findings.add(new Finding(
                    Kind.FILE_LIMIT,
                    name + " is near its limit on open files: " + node.getOpenFiles() + " of " + limit + ".",
                    RAISE_FILE_LIMIT));
        }
        return findings;
    }

    private static Finding notReady(String name, boolean hasQuorum) {
        String problem = name + " is running but does not serve yet: it is recovering its logs, or ";
        return hasQuorum
                ? new Finding(
                        Kind.NOT_READY,
                        problem + "cannot reach the quorum.",
                        "Wait for it. Its log says what it waits for.")
                : new Finding(
                        Kind.NOT_READY,
                        problem + "has no quorum.",
                        "Its log says what it waits for. A quorum needs a majority of the voters, or all of them in a"
                                + " new cluster, to run and to reach each other as controller.quorum.voters says.");
    }

    private static Finding ofCoordinator(String name, CoordinatorMemory memory) {
        boolean isGroups = memory.getCoordinator().equals("groups");
        return new Finding(
                Kind.COORDINATOR_MEMORY,
                name + " holds " + ReportText.bytes(memory.getUsedBytes()) + " of "
                        + (isGroups ? "groups and offsets" : "transactional ids") + ", and refuses new ones beyond "
                        + ReportText.bytes(memory.getLimitBytes()) + ".",
                (isGroups
                                ? "Delete unused groups with kafka-consumer-groups.sh --delete"
                                : "Have producers reuse their ids, lower transactional.id.expiration.ms")
                        + ", or raise -Xmx in KAFKA_HEAP_OPTS.");
    }

    private static Finding ofSharePartition(String name, SharePartitionProblem held) {
        return new Finding(
                Kind.SHARE_PARTITION,
                "Share group " + Text.quote(held.getGroupId()) + " is held up in " + held.getTopic() + "-"
                        + held.getPartition() + ". " + CommandErrors.sentence(held.getProblem()),
                name
                        + " keeps trying. If the cause is the dead letter topic, create or repair it, or name another in the"
                        + " group's errors.deadletterqueue.topic.name.");
    }

    private static Optional<Finding> ofDisk(String name, DiskSpace disk, int fullPercent) {
        if (disk.hasFailure()) {
            return Optional.of(new Finding(
                    Kind.DISK,
                    name + " cannot examine a disk. " + CommandErrors.sentence(disk.getFailure()),
                    "Check that disk and its mount."));
        }
        long used = percent(disk.getUsedBytes(), disk.getUsedBytes() + disk.getUsableBytes());
        return used < fullPercent
                ? Optional.empty()
                : Optional.of(new Finding(
                        Kind.DISK,
                        name + " has a disk that is " + used + "% full: " + disk.getDirectory() + " has "
                                + ReportText.bytes(disk.getUsableBytes()) + " free.",
                        "Free or add space, add a broker, or lower retention.ms or retention.bytes on large topics."
                                + " kafka-log-dirs.sh shows their sizes."));
    }

    private static Finding down(BrokerShare share, @Nullable NodeProbe probe) {
        String evidence = probe == null || probe.node() != null ? "" : " " + probe.failure();
        return new Finding(
                Kind.BROKER_DOWN,
                "Broker " + share.getId() + " is down, with " + ReportText.count(share.getReplicaCount(), "replica")
                        + "." + evidence,
                (probe == null ? "Start it, unless it runs." : probe.remedy())
                        + " If it is gone for good: millrace broker decommission " + share.getId());
    }

    private static long percent(long part, long whole) {
        return whole <= 0 ? 0 : (long) (100.0 * part / whole);
    }
}
