package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.replicas.LogDirPaths;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.LogDir;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.StoredReplica;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Empties one log directory of a broker: it cordons the directory, and has the broker move the replicas to its others. */
final class LogDirDrain {
    private static final String CORDONED = "cordoned.log.dirs";

    /** A move that has ended so often without leaving the directory has a lasting cause. */
    private static final int MAX_ATTEMPTS = 3;

    /** How long a replica may be in the directory without being listed, as one is while its log is being opened. */
    private static final Duration MAX_UNLISTED = Duration.ofSeconds(30);

    record Report(int brokerId, String logDir, boolean draining, int replicasMoved, int replicasLeft) {
        List<String> lines() {
            String directory = "log directory " + logDir + " of broker " + brokerId;
            return List.of(
                    draining
                            ? "The " + directory + " is empty and cordoned; "
                                    + ReportText.count(replicasMoved, "replica") + " moved."
                            : "The " + directory + " takes replicas again.");
        }
    }

    private final Admin admin;
    private final int brokerId;
    private final String path;
    private final OperationMonitor monitor = new OperationMonitor("The drain");
    private final Map<TopicPartition, Integer> attempts = new HashMap<>();

    LogDirDrain(Admin admin, int brokerId, String path) {
        this.admin = admin;
        this.brokerId = brokerId;
        this.path = LogDirPaths.normalize(path);
    }

    Report run() {
        List<LogDir> before = describe();
        int total = own(before).getReplicaCount();
        require(
                before.stream()
                        .anyMatch(other ->
                                !other.getPath().equals(path) && !other.getCordoned() && other.hasTotalBytes()),
                "Broker " + brokerId
                        + " has no other log directory that takes replicas; to empty the broker, leave out --log-dir");
        setCordoned(before, true);
        if (total > 0) {
            CommandErrors.report("Draining " + path + " on broker " + brokerId
                    + ". It goes on if you interrupt this command; to end it, add --cancel");
        }
        for (long listedNs = System.nanoTime(); ; monitor.pause()) {
            List<LogDir> directories = describe();
            LogDir own = own(directories);
            require(own.hasTotalBytes(), "The log directory " + path + " has failed, so its replicas cannot be copied");
            require(
                    own.getCordoned(),
                    "The drain of " + path + " was cancelled, with "
                            + ReportText.count(own.getReplicaCount(), "replica") + " left in it");
            total = Math.max(total, own.getReplicaCount());
            if (own.getReplicaCount() == 0 && own.getReplicasCount() == 0) {
                return new Report(brokerId, path, true, total, 0);
            }
            listedNs = own.getReplicasCount() > 0 ? System.nanoTime() : listedNs;
            require(
                    System.nanoTime() - listedNs < MAX_UNLISTED.toNanos(),
                    path + " still holds " + ReportText.count(own.getReplicaCount(), "replica")
                            + ", offline or of topics that you may not describe");
            int moved = total - own.getReplicaCount();
            monitor.progress(moved, total, moved + " of " + ReportText.count(total, "replica") + " moved");
            Set<TopicPartition> staying = namesIn(own, replica -> true);
            staying.removeAll(leaving(directories));
            letBrokerChoose(staying);
        }
    }

    Report cancel() {
        setCordoned(describe(), false);
        List<LogDir> directories = describe();
        Set<TopicPartition> moving = namesIn(own(directories), replica -> !replica.getFuture());
        moving.retainAll(leaving(directories));
        letBrokerChoose(moving);
        return new Report(brokerId, path, false, 0, own(directories).getReplicaCount());
    }

    /** The broker moves a replica out of a cordoned directory, and keeps any other where it is. */
    private void letBrokerChoose(Set<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return;
        }
        Map<TopicPartition, String> anywhere = partitions.stream().collect(Collectors.toMap(each -> each, each -> ""));
        for (PartitionResult result : monitor.poll(() -> admin.replicas().alterLogDirs(brokerId, anywhere))) {
            var partition = new TopicPartition(result.getTopic(), result.getPartition());
            if (!result.getRefusal().getName().equals("REPLICA_NOT_AVAILABLE")) {
                require(!result.hasRefusal(), result.getRefusal().getMessage());
                require(
                        attempts.merge(partition, 1, Integer::sum) <= MAX_ATTEMPTS,
                        "The move of " + partition + " keeps failing; the log of broker " + brokerId
                                + " has the cause");
            }
        }
    }

    private void setCordoned(List<LogDir> directories, boolean cordons) {
        if (own(directories).getCordoned() != cordons) {
            String list = directories.stream()
                    .filter(each -> each.getPath().equals(path) ? cordons : each.getCordoned())
                    .map(LogDir::getPath)
                    .collect(Collectors.joining(","));
            var broker = ConfigResource.newBuilder().setBrokerId(brokerId).build();
            CommandErrors.awaitChange(admin.configs().alter(broker, Map.of(CORDONED, list), List.of()));
        }
    }

    /** The replicas that are being moved to another directory. */
    private Set<TopicPartition> leaving(List<LogDir> directories) {
        return directories.stream()
                .filter(other -> !other.getPath().equals(path))
                .flatMap(other -> namesIn(other, StoredReplica::getFuture).stream())
                .collect(Collectors.toSet());
    }

    private List<LogDir> describe() {
        return monitor.poll(() -> admin.replicas().logDirs(brokerId));
    }

    private LogDir own(List<LogDir> directories) {
        return LogDirPaths.find(directories, brokerId, path);
    }

    private static Set<TopicPartition> namesIn(LogDir directory, Predicate<StoredReplica> isWanted) {
        return directory.getReplicasList().stream()
                .filter(isWanted)
                .map(replica -> new TopicPartition(replica.getTopic(), replica.getPartition()))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
