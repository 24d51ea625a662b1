package io.millrace.system.simulation;

import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.features.FinalizedFeatures;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** One run of the simulation: a seed, the workloads and the faults. {@link #toString} is the Java that replays it. */
record History(long seed, List<Feature> features, List<Fault> faults) {
    /** Idempotent producers and a reader always run. A random choice of these keeps histories short and varied. */
    enum Feature {
        FSYNC,
        PLAIN_WRITES,
        GROUP_COMMITS,
        TRANSACTIONS,
        OLD_TRANSACTIONS,
        COMPACTION,
        TOPIC_DELETION,
        SINGLE_REPLICA,
        /** Forwarded writes and server-side consumers. */
        ROUTED_CLIENTS,
        /** Replicas move between log directories. */
        LOG_DIR_MOVES,
        /** A fourth broker, and a controller that balances and repairs within seconds. */
        REASSIGNMENTS,
        /** Two tiered topics, of which one has transactions. */
        TIERING,
        /** Frequent cuts, of which one is restored. Transactions and a compacted topic come with it. */
        BACKUP
    }

    static Arbitrary<History> any() {
        Arbitrary<Long> seeds = Arbitraries.randomValue(Random::nextLong);
        Arbitrary<List<Feature>> features = Arbitraries.frequencyOf(
                Tuple.of(9, featuresUpTo(3)), Tuple.of(1, featuresUpTo(Feature.values().length)));
        return Combinators.combine(seeds, features, Fault.lists(Arbitraries.of(Fault.Kind.class)))
                .as(History::new);
    }

    /** Throws if an invariant is broken or the cluster does not recover. Returns the number of events. */
    long run() {
        boolean syncs = features.contains(Feature.FSYNC);
        // An upgrade is open at first, except for the workloads that need level 2.
        boolean backsUp = features.contains(Feature.BACKUP);
        boolean hasStore = backsUp || features.contains(Feature.TIERING);
        List<NodeConfig> configs =
                backsUp ? SimBroker.BACKUP_CONFIGS : hasStore ? SimBroker.TIERING_CONFIGS : SimBroker.CONFIGS;
        FinalizedFeatures levels =
                hasStore || features.contains(Feature.SINGLE_REPLICA) || features.contains(Feature.LOG_DIR_MOVES)
                        ? FinalizedFeatures.NEWEST
                        : FinalizedFeatures.UNSTORED;
        var cluster = features.contains(Feature.REASSIGNMENTS)
                ? SimCluster.withSpare(seed, syncs, levels, configs)
                : new SimCluster(seed, syncs, levels, configs);
        var workloads = new ArrayList<Workload>();
        var all = new LinkedHashSet<>(features);
        all.addAll(backsUp ? List.of(Feature.TRANSACTIONS, Feature.COMPACTION) : List.of());
        for (Feature feature : all) {
            switch (feature) {
                case FSYNC, REASSIGNMENTS, BACKUP -> {}
                case TIERING -> {
                    workloads.add(new SimTieredTopic(cluster));
                    workloads.add(new SimTransactionalProducer(cluster, "archived", true, SimTieredTopic.CONFIGS));
                }
                case PLAIN_WRITES -> cluster.addPlainProducers();
                case GROUP_COMMITS -> workloads.add(new SimOffsetCommitter(cluster));
                case TRANSACTIONS -> workloads.add(new SimTransactionalProducer(cluster, "new", true));
                case OLD_TRANSACTIONS -> workloads.add(new SimTransactionalProducer(cluster, "old", false));
                case COMPACTION -> workloads.add(new SimCompactedTopic(cluster));
                case SINGLE_REPLICA -> workloads.add(new SimSingleReplicaTopic(cluster));
                case ROUTED_CLIENTS -> workloads.add(new SimRoutedClients(cluster));
                case LOG_DIR_MOVES -> workloads.add(new SimLogDirMover(cluster));
                case TOPIC_DELETION -> workloads.add(new SimRecreatedTopic(cluster));
            }
        }
        if (backsUp) {
            workloads.add(new SimDisaster(cluster, List.copyOf(workloads)));
        }
        cluster.time.runFor(300);
        for (Fault fault : faults) {
            fault.inject(cluster);
            workloads.forEach(Workload::check);
        }
        cluster.healAndVerify();
        workloads.forEach(Workload::verify);
        if (hasStore && !backsUp) {
            cluster.invariants.store.awaitNoOrphans();
        }
        return cluster.time.eventCount();
    }

    @Override
    public String toString() {
        return "new History(" + seed + "L, " + listOf(features) + ", " + listOf(faults) + ").run();";
    }

    static String listOf(List<?> items) {
        return items.stream().map(Object::toString).collect(Collectors.joining(", ", "List.of(", ")"));
    }

    private static Arbitrary<List<Feature>> featuresUpTo(int count) {
        return Arbitraries.of(Feature.class)
                .list()
                .uniqueElements()
                .ofMaxSize(count)
                .withSizeDistribution(RandomDistribution.uniform());
    }
}
