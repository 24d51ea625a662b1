package io.millrace.cli.replicas;

import static java.util.Comparator.comparingInt;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;

/** Spreads partitions evenly over given brokers and their racks, and leaves replicas where they are if that allows. */
final class ReplicaSpreader {
    private final SortedMap<Integer, String> racks;
    private final List<List<Integer>> placed = new ArrayList<>();
    private final Map<Integer, Integer> replicaCounts = new HashMap<>();

    private ReplicaSpreader(SortedMap<Integer, String> racks) {
        this.racks = racks;
    }

    /**
     * The new replicas of each partition, in the order given. None may have more replicas than there are brokers.
     *
     * @param racks of the brokers to use, by id
     */
    static List<List<Integer>> over(SortedMap<Integer, String> racks, List<List<Integer>> current) {
        var spreader = new ReplicaSpreader(racks);
        current.forEach(spreader::keepWhatMayStay);
        for (int i = 0; i < current.size(); i++) {
            spreader.fill(spreader.placed.get(i), current.get(i).size());
        }
        // The fullest brokers give up replicas first, or a broker might lose one replica and then gain another.
        int total = current.stream().mapToInt(List::size).sum();
        spreader.balanceReplicas((total + racks.size() - 1) / racks.size());
        spreader.balanceReplicas(0);
        spreader.balanceLeaders();
        return spreader.placed;
    }

    private void keepWhatMayStay(List<Integer> replicas) {
        var kept = new ArrayList<>(replicas);
        kept.retainAll(racks.keySet());
        kept.forEach(id -> replicaCounts.merge(id, 1, Integer::sum));
        placed.add(kept);
    }

    private void fill(List<Integer> replicas, int factor) {
        while (replicas.size() < factor) {
            int id = bestAdditionalBroker(replicas);
            replicas.add(id);
            replicaCounts.merge(id, 1, Integer::sum);
        }
    }

    /** Terminates because every step spreads a partition over more racks, or makes the counts more even. */
    private void balanceReplicas(int spareUpTo) {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (List<Integer> replicas : placed) {
                for (int slot = replicas.size() - 1; slot >= 0; slot--) {
                    moved |= placeAgain(replicas, slot, spareUpTo);
                }
            }
        }
    }

    private boolean placeAgain(List<Integer> replicas, int slot, int spareUpTo) {
        int before = replicas.remove(slot);
        replicaCounts.merge(before, -1, Integer::sum);
        int best = bestAdditionalBroker(replicas);
        boolean moves = replicasInSameRack(best, replicas) < replicasInSameRack(before, replicas)
                || (replicasOn(before) >= spareUpTo && replicasOn(best) < replicasOn(before));
        int after = moves ? best : before;
        replicas.add(slot, after);
        replicaCounts.merge(after, 1, Integer::sum);
        return moves;
    }

    private void balanceLeaders() {
        var leaderCounts = new HashMap<Integer, Integer>();
        placed.forEach(replicas -> leaderCounts.merge(replicas.get(0), 1, Integer::sum));
        Comparator<Integer> byLeaders = comparingInt(id -> leaderCounts.getOrDefault(id, 0));
        for (boolean moved = true; moved; ) {
            moved = false;
            for (List<Integer> replicas : placed) {
                leaderCounts.merge(replicas.get(0), -1, Integer::sum);
                // A tie goes to the first replica, so a leader yields only to a broker that leads fewer partitions.
                int slot = replicas.indexOf(Collections.min(replicas, byLeaders));
                Collections.swap(replicas, 0, slot);
                leaderCounts.merge(replicas.get(0), 1, Integer::sum);
                moved |= slot != 0;
            }
        }
    }

    private int bestAdditionalBroker(List<Integer> replicas) {
        return racks.keySet().stream()
                .filter(id -> !replicas.contains(id))
                .min(Comparator.<Integer>comparingInt(id -> replicasInSameRack(id, replicas))
                        .thenComparingInt(this::replicasOn))
                .orElseThrow();
    }

    private int replicasInSameRack(int id, List<Integer> replicas) {
        int mates = 0;
        for (int other : replicas) {
            mates += Objects.equals(racks.get(other), racks.get(id)) ? 1 : 0;
        }
        return mates;
    }

    private int replicasOn(int id) {
        return replicaCounts.getOrDefault(id, 0);
    }
}
