package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.LogDir;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.StoredReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Starts, verifies and cancels the moves between log directories that a plan's {@code log_dirs} ask for. */
record LogDirMoves(Admin admin, ReassignmentPlan plan) {
    static final String RATE = "replica.alter.log.dirs.io.max.bytes.per.second";

    private static final String NOT_THERE_YET = "REPLICA_NOT_AVAILABLE";
    private static final long RETRY_DELAY_MS = 100;

    /** Where a replica is, and where it is being moved; null for nowhere. */
    private record Place(@Nullable String current, @Nullable String future) {
        static final Place NONE = new Place(null, null);
    }

    /** Refuses a plan that names a directory which cannot take its replica, before anything has changed. */
    void check() {
        plan.logDirs().forEach((brokerId, wanted) -> {
            List<LogDir> directories = describe(brokerId);
            Map<TopicPartition, Place> places = placesIn(directories);
            wanted.forEach((partition, path) -> {
                LogDir directory = LogDirPaths.find(directories, brokerId, path);
                require(
                        !directory.getCordoned()
                                || directory
                                        .getPath()
                                        .equals(places.getOrDefault(partition, Place.NONE)
                                                .current()),
                        "The log directory " + directory.getPath() + " of broker " + brokerId + " is cordoned");
            });
        });
    }

    void throttle(long bytesPerSecond) {
        for (int brokerId : plan.logDirs().keySet()) {
            var broker = ConfigResource.newBuilder().setBrokerId(brokerId).build();
            CommandErrors.awaitChange(
                    admin.configs().alter(broker, Map.of(RATE, String.valueOf(bytesPerSecond)), List.of()));
        }
        Output.println("The replica-alter-dir throttle limit was set to " + bytesPerSecond + " B/s");
    }

    /** Tells brokers the directories of the replicas that they are about to get, so that those are copied only once. */
    void announce() {
        plan.logDirs().forEach((brokerId, wanted) -> {
            var arriving = new TreeMap<>(wanted);
            arriving.keySet().removeAll(placesIn(describe(brokerId)).keySet());
            if (!arriving.isEmpty()) {
                alter(brokerId, arriving);
            }
        });
    }

    /** Waits so long for the reassignment to create the replicas that are yet to arrive. */
    void start(long timeoutMs) {
        long startNs = System.nanoTime();
        plan.logDirs().forEach((brokerId, wanted) -> {
            for (Map<TopicPartition, String> left = alter(brokerId, wanted);
                    !left.isEmpty();
                    left = alter(brokerId, left)) {
                require(
                        Duration.ofNanos(System.nanoTime() - startNs).toMillis() < timeoutMs,
                        "Timed out before log directory moves could be started for: "
                                + RegisteredBrokers.joined(left.keySet().stream()
                                        .map(each -> each + "-" + brokerId)
                                        .toList()));
                LockSupport.parkNanos(Duration.ofMillis(RETRY_DELAY_MS).toNanos());
            }
            wanted.forEach((partition, path) -> Output.println("Successfully started moving log directory to " + path
                    + " for replica " + partition + " with broker " + brokerId));
        });
    }

    /** Prints each move's state, and returns whether none is in progress. */
    boolean verify() {
        var brokers = new RegisteredBrokers(admin);
        boolean isOver = true;
        for (var broker : plan.logDirs().entrySet()) {
            if (brokers.isDown(broker.getKey())) {
                Output.println(
                        "Broker " + broker.getKey() + " is down, so the log directories of its replicas are unknown.");
                isOver = false;
                continue;
            }
            Map<TopicPartition, Place> places = placesIn(describe(broker.getKey()));
            for (var wanted : broker.getValue().entrySet()) {
                Place place = places.getOrDefault(wanted.getKey(), Place.NONE);
                Output.println(
                        stateOf(wanted.getKey(), broker.getKey(), place, LogDirPaths.normalize(wanted.getValue())));
                isOver &= place.future() == null;
            }
        }
        return isOver;
    }

    void cancel() {
        var brokers = new RegisteredBrokers(admin);
        var cancelled = new ArrayList<String>();
        plan.logDirs().forEach((brokerId, wanted) -> {
            if (!brokers.isLive(brokerId)) {
                CommandErrors.report("Warning: Broker " + brokerId + " is down, and resumes its moves when it is back");
                return;
            }
            var homes = new TreeMap<TopicPartition, String>();
            placesIn(describe(brokerId)).forEach((partition, place) -> {
                if (wanted.containsKey(partition) && place.future() != null && place.current() != null) {
                    homes.put(partition, place.current());
                    cancelled.add(partition + "-" + brokerId);
                }
            });
            if (!homes.isEmpty()) {
                alter(brokerId, homes);
            }
        });
        Output.println(
                cancelled.isEmpty()
                        ? "None of the specified partition moves are active."
                        : "Successfully cancelled log directory move" + (cancelled.size() == 1 ? "" : "s") + " for: "
                                + RegisteredBrokers.joined(cancelled));
    }

    private static String stateOf(TopicPartition partition, int brokerId, Place place, String target) {
        String replica = partition + "-" + brokerId;
        if (place.current() == null) {
            return "Partition " + partition + " is not found in any live log dir on broker " + brokerId
                    + ". There is likely an offline log directory on the broker.";
        }
        if (place.future() == null) {
            return place.current().equals(target)
                    ? "Reassignment of replica " + replica + " completed successfully."
                    : "Partition " + partition + " on broker " + brokerId + " is not being moved from log dir "
                            + place.current() + " to " + target + ".";
        }
        return place.future().equals(target)
                ? "Reassignment of replica " + replica + " is still in progress."
                : "Partition " + partition + " on broker " + brokerId + " is being moved to log dir " + place.future()
                        + " instead of " + target + ".";
    }

    /** Returns those that the broker does not have yet. */
    private Map<TopicPartition, String> alter(int brokerId, Map<TopicPartition, String> wanted) {
        var left = new TreeMap<TopicPartition, String>();
        var others = new ArrayList<PartitionResult>();
        for (PartitionResult result : CommandErrors.awaitChange(admin.replicas().alterLogDirs(brokerId, wanted))) {
            var partition = new TopicPartition(result.getTopic(), result.getPartition());
            if (result.getRefusal().getName().equals(NOT_THERE_YET)) {
                left.put(partition, requireNonNull(wanted.get(partition)));
            } else {
                others.add(result);
            }
        }
        OngoingReassignments.requireNoRefusal("Error moving replica(s) on broker " + brokerId, others);
        return left;
    }

    private List<LogDir> describe(int brokerId) {
        return admin.replicas().logDirs(brokerId, plan.topics()).join();
    }

    private static Map<TopicPartition, Place> placesIn(List<LogDir> directories) {
        var places = new TreeMap<TopicPartition, Place>();
        for (LogDir directory : directories) {
            for (StoredReplica replica : directory.getReplicasList()) {
                var partition = new TopicPartition(replica.getTopic(), replica.getPartition());
                Place known = places.getOrDefault(partition, Place.NONE);
                places.put(
                        partition,
                        replica.getFuture()
                                ? new Place(known.current(), directory.getPath())
                                : new Place(directory.getPath(), known.future()));
            }
        }
        return places;
    }
}
