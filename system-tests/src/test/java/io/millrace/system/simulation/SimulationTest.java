package io.millrace.system.simulation;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** Generated histories of faults. A failure shrinks to a short one, which replays from its seed. */
class SimulationTest {
    @Property(seed = "1", tries = 400)
    void nothingAcknowledgedIsLost(@ForAll long seed, @ForAll boolean syncs, @ForAll("histories") List<Fault> history) {
        var cluster = new SimCluster(seed, syncs);
        cluster.time.runFor(300);
        history.forEach(fault -> fault.strike(cluster));
        cluster.healAndVerify();
    }

    @Property(seed = "2", tries = 40)
    void cleaningLeavesEveryReplicaWithTheLatestValues(
            @ForAll long seed, @ForAll boolean syncs, @ForAll("histories") List<Fault> history) {
        var cluster = new SimCluster(seed, syncs);
        var table = new SimTable(cluster);
        cluster.time.runFor(300);

        history.forEach(fault -> fault.strike(cluster));

        cluster.healAndVerify();
        table.verify();
    }

    @Property(seed = "3", tries = 100)
    void transactionsTakeEffectExactlyOnce(@ForAll long seed, @ForAll("histories") List<Fault> history) {
        var cluster = new SimCluster(seed, false);
        var transactors = List.of(new SimTransactor(cluster, "old", false), new SimTransactor(cluster, "new", true));
        transactors.forEach(SimTransactor::awaitProgress);
        history.forEach(fault -> fault.strike(cluster));
        cluster.healAndVerify();
        transactors.forEach(SimTransactor::verify);
    }

    @Provide
    Arbitrary<List<Fault>> histories() {
        // Without frequent repairs, most of a history would pass with nothing left to break.
        Arbitrary<Fault.Kind> kinds = Arbitraries.frequencyOf(
                Tuple.of(3, Arbitraries.of(Fault.Kind.class)),
                Tuple.of(2, Arbitraries.of(Fault.Kind.START, Fault.Kind.HEAL)));
        Arbitrary<Integer> pauses = Arbitraries.of(0, 3, 20, 100, 400, 1700, 2600);
        return Combinators.combine(kinds, Arbitraries.of(1, 2, 3), pauses)
                .as(Fault::new)
                .list()
                .ofMaxSize(30)
                .withSizeDistribution(RandomDistribution.uniform());
    }
}
