package io.millrace.system.simulation;

import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;

/** One run of a share group under faults. {@link #toString} is the Java that replays it. */
record QueueHistory(long seed, List<Trait> traits, List<Fault> faults) {
    enum Trait {
        KEY_ORDERING,
        BACKOFF,
        DELAY,
        DEAD_LETTERS,

        /** Two transactional writers join the plain ones. */
        TRANSACTIONS,

        READ_COMMITTED,

        /** So few that members meet the limit. */
        FEW_LOCKS
    }

    static Arbitrary<QueueHistory> any() {
        Arbitrary<List<Trait>> traits = Arbitraries.of(Trait.class)
                .list()
                .uniqueElements()
                .ofMaxSize(Trait.values().length)
                .withSizeDistribution(RandomDistribution.uniform());
        return Combinators.combine(Arbitraries.randomValue(Random::nextLong), traits, Fault.lists(Fault.basicKinds()))
                .as(QueueHistory::new);
    }

    /** Throws if a guarantee is broken or the group does not finish its records. Returns the number of events. */
    long run() {
        SimCluster cluster = SimCluster.withoutClients(seed);
        var queue = new SimQueue(cluster, Set.copyOf(traits));
        cluster.time.runFor(1000);
        faults.forEach(fault -> fault.inject(cluster));
        cluster.healAndAwaitReplicas();
        queue.verify();
        return cluster.time.eventCount();
    }

    @Override
    public String toString() {
        return "new QueueHistory(" + seed + "L, " + History.listOf(traits) + ", " + History.listOf(faults) + ").run();";
    }
}
