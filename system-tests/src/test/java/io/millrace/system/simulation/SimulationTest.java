package io.millrace.system.simulation;

import java.util.EnumSet;
import java.util.List;
import java.util.stream.IntStream;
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

    @Property(seed = "4", tries = 150)
    void nothingIsLostWhileReplicasMove(
            @ForAll long seed, @ForAll boolean syncs, @ForAll("historiesWithMoves") List<Fault> history) {
        var cluster = SimCluster.withSpare(seed, syncs);
        cluster.time.runFor(300);

        history.forEach(fault -> fault.strike(cluster));

        cluster.healAndVerify();
    }

    @Property(seed = "5", tries = 30)
    void compactedTopicsAndCoordinatorsMoveIntact(
            @ForAll long seed, @ForAll("historiesWithMoves") List<Fault> history) {
        var cluster = SimCluster.withSpare(seed, false);
        var table = new SimTable(cluster);
        var transactor = new SimTransactor(cluster, "new", true);
        transactor.awaitProgress();

        history.forEach(fault -> fault.strike(cluster));

        cluster.healAndVerify();
        table.verify();
        transactor.verify();
    }

    @Provide
    Arbitrary<List<Fault>> histories() {
        return historiesOf(faults(), 3);
    }

    @Provide
    Arbitrary<List<Fault>> historiesWithMoves() {
        return historiesOf(
                Arbitraries.frequencyOf(
                        Tuple.of(6, faults()),
                        Tuple.of(2, Arbitraries.of(Fault.Kind.ORDERS)),
                        Tuple.of(1, Arbitraries.just(Fault.Kind.REASSIGN))),
                4);
    }

    private static Arbitrary<Fault.Kind> faults() {
        // Without frequent repairs, most of a history would pass with nothing left to break.
        return Arbitraries.frequencyOf(
                Tuple.of(3, Arbitraries.of(EnumSet.complementOf(EnumSet.copyOf(Fault.Kind.ORDERS)))),
                Tuple.of(2, Arbitraries.of(Fault.Kind.START, Fault.Kind.HEAL)));
    }

    private static Arbitrary<List<Fault>> historiesOf(Arbitrary<Fault.Kind> kinds, int brokers) {
        Arbitrary<Integer> pauses = Arbitraries.of(0, 3, 20, 100, 400, 1700, 2600);
        return Combinators.combine(
                        kinds,
                        Arbitraries.of(IntStream.rangeClosed(1, brokers).boxed().toList()),
                        pauses)
                .as(Fault::new)
                .list()
                .ofMaxSize(30)
                .withSizeDistribution(RandomDistribution.uniform());
    }
}
