package io.millrace.metadata.controller;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Assigns the replicas of new partitions: leaders round-robin, and each follower to the broker with the fewest new
 * replicas in a rack that the partition does not have yet.
 */
final class ReplicaPlacer {
    // Within this class a broker is its index in this list.
    private final List<RegisteredBroker> brokers;
    private final int[] load;

    private ReplicaPlacer(List<RegisteredBroker> brokers) {
        this.brokers = brokers;
        this.load = new int[brokers.size()];
    }

    static Outcome<List<List<Integer>>> place(ClusterImage image, int partitions, int factor) {
        List<RegisteredBroker> brokers =
                image.brokers().stream().filter(RegisteredBroker::takesReplicas).toList();
        int[] active = IntStream.range(0, brokers.size())
                .filter(i -> brokers.get(i).isActive())
                .toArray();
        if (factor < 1) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, "The replication factor must be at least 1.");
        }
        if (factor > brokers.size()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REPLICATION_FACTOR,
                    "A replication factor of " + factor + " needs as many brokers, but only " + brokers.size()
                            + " broker(s) are registered"
                            + (brokers.size() < image.brokers().size() ? " and not being drained or cordoned." : "."));
        }
        if (active.length == 0) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, "Every broker is fenced.");
        }
        // Starting the round-robin at the cluster's partition count spreads many small topics like one large one.
        int first = image.partitionCount();
        var placer = new ReplicaPlacer(brokers);
        for (int turn = first; turn < first + partitions; turn++) {
            placer.load[active[turn % active.length]]++;
        }
        var placed = new ArrayList<List<Integer>>();
        for (int turn = first; turn < first + partitions; turn++) {
            placed.add(placer.replicasLedBy(active[turn % active.length], factor, turn / active.length));
        }
        placer.rebalanceFollowers(placed);
        return Outcome.ok(placed.stream()
                .map(replicas -> replicas.stream().map(i -> brokers.get(i).id()).toList())
                .toList());
    }

    /** The error, if any, in the replicas that a user chose for a partition whose replicas are {@code present}. */
    static Optional<String> validateAssignment(List<Integer> replicas, List<Integer> present, ClusterImage image) {
        for (int id : replicas) {
            RegisteredBroker broker = image.broker(id);
            if (broker == null) {
                return Optional.of("Broker " + id + " is not registered.");
            }
            if (broker.draining() && !present.contains(id)) {
                return Optional.of("Broker " + id + " is being drained.");
            }
            if (broker.cordoned() && !present.contains(id)) {
                return Optional.of("All the log directories of broker " + id + " are cordoned.");
            }
        }
        return Set.copyOf(replicas).size() < replicas.size()
                ? Optional.of("The replicas " + replicas + " name a broker twice.")
                : Optional.empty();
    }

    /** Ties are broken differently in each round, so that a failed leader's partitions go to several brokers. */
    private List<Integer> replicasLedBy(int leader, int factor, int round) {
        int count = brokers.size();
        var others = new ArrayList<Integer>();
        for (int step = 0; step < count - 1; step++) {
            others.add((leader + 1 + (round + step) % (count - 1)) % count);
        }
        var chosen = new ArrayList<>(List.of(leader));
        while (chosen.size() < factor) {
            Integer next = Collections.min(others, preferenceBeside(chosen));
            others.remove(next);
            load[next]++;
            chosen.add(next);
        }
        return chosen;
    }

    /** The last partitions had little choice, so followers are placed again until no placement improves. */
    private void rebalanceFollowers(List<List<Integer>> placed) {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (List<Integer> replicas : placed) {
                for (int slot = 1; slot < replicas.size(); slot++) {
                    moved |= placeAgain(replicas, slot);
                }
            }
        }
    }

    private boolean placeAgain(List<Integer> replicas, int slot) {
        int before = replicas.remove(slot);
        load[before]--;
        Comparator<Integer> preference = preferenceBeside(replicas);
        int best = before;
        for (int candidate = 0; candidate < brokers.size(); candidate++) {
            if (!replicas.contains(candidate) && preference.compare(candidate, best) < 0) {
                best = candidate;
            }
        }
        replicas.add(slot, best);
        load[best]++;
        return best != before;
    }

    private Comparator<Integer> preferenceBeside(List<Integer> chosen) {
        return Comparator.comparing((Integer i) -> !brokers.get(i).isActive())
                .thenComparingLong(i -> chosen.stream()
                        .filter(other -> Objects.equals(
                                brokers.get(other).rack(), brokers.get(i).rack()))
                        .count())
                .thenComparingInt(i -> load[i]);
    }
}
