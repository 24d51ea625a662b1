package io.millrace.system.simulation;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One step of a {@link History}: a fault hits a broker or the quorum, and then {@code thenMs} pass. */
record Fault(Kind kind, int victim, int thenMs) {
    private static final Logger LOG = LoggerFactory.getLogger(Fault.class);

    enum Kind {
        START,
        HEAL,
        KILL,
        RESTART,
        KILL_ALL,
        STOP,
        PAUSE,
        SHARD_STICKS,
        LOSE_POWER,
        REPLACE_DISK,
        WIPE_WHILE_JOINING,
        FILL_DISK,
        SLOW_DISK,
        FLIP_BIT,
        FAIL_DIRECTORY,
        ISOLATE,
        DELAY,
        CLOCK_JUMPS,
        CUT_FROM_QUORUM,
        CUT_TO_QUORUM,
        CUT_ONE_WAY,
        CONTROLLER_CLOCK_JUMPS,
        CONTROLLER_FAILS_OVER,
        CONTROLLER_PAUSES,
        QUORUM_DOWN,
        NEW_PRODUCER,
        REASSIGN,
        CANCEL_REASSIGNMENTS,
        ELECT_PREFERRED,
        DRAIN,
        UNDRAIN,
        BALANCE,
        ROLL_BACK,
        FINALIZE,
        STORE_DOWN,
        STORE_FLAKES
    }

    /** All but those that need an object store, an open upgrade, or the clients of the usual topic. */
    static Arbitrary<Kind> basicKinds() {
        return Arbitraries.of(EnumSet.complementOf(
                EnumSet.of(Kind.ROLL_BACK, Kind.FINALIZE, Kind.STORE_DOWN, Kind.STORE_FLAKES, Kind.NEW_PRODUCER)));
    }

    static Arbitrary<List<Fault>> lists(Arbitrary<Kind> chosen) {
        // Without frequent repairs, most of a history would pass with nothing left to break.
        Arbitrary<Kind> kinds =
                Arbitraries.frequencyOf(Tuple.of(7, chosen), Tuple.of(3, Arbitraries.of(Kind.START, Kind.HEAL)));
        return Combinators.combine(
                        kinds,
                        Arbitraries.integers().between(1, 12).withDistribution(RandomDistribution.uniform()),
                        Arbitraries.of(0, 3, 20, 100, 400, 1700, 2600))
                .as(Fault::new)
                .withoutEdgeCases()
                .list()
                .ofMaxSize(30)
                .withSizeDistribution(RandomDistribution.uniform());
    }

    void inject(SimCluster cluster) {
        int count = cluster.brokers.size();
        int brokerId = (victim - 1) % count + 1;
        SimBroker broker = cluster.broker(brokerId);
        Random random = cluster.time.random;
        int neighbour = (brokerId + random.nextInt(count - 1)) % count + 1;
        var operator = new SimOperator(cluster);
        LOG.info("At {} ms: {}, broker {}", cluster.time.nowMs(), kind, brokerId);
        switch (kind) {
            case START -> broker.start();
            case HEAL -> cluster.heal();
            case KILL -> broker.kill();
            case RESTART -> {
                broker.kill();
                broker.start();
            }
            case KILL_ALL -> cluster.brokers.forEach(cluster::losePower);
            case STOP -> broker.stop();
            case PAUSE -> broker.process().pause();
            case SHARD_STICKS -> {
                if (broker.isRunning()) {
                    broker.core().setStuckShards(1);
                }
            }
            case LOSE_POWER -> cluster.losePower(broker);
            case REPLACE_DISK -> cluster.replaceDisk(broker);
            case WIPE_WHILE_JOINING -> wipeWhileJoining(cluster, broker);
            case FILL_DISK -> broker.fillDisk();
            case SLOW_DISK -> {
                broker.process().slowDisk(600);
                broker.slowWrites(SimDisks.DIRECTORIES.get(brokerId % SimDisks.DIRECTORIES.size()), 15);
            }
            case FLIP_BIT -> cluster.flipBit(broker);
            case FAIL_DIRECTORY -> cluster.failDirectory(broker);
            case DELAY -> cluster.network.delay(brokerId, 1200);
            case CLOCK_JUMPS -> {
                broker.skewClock(random.nextInt(120_000) - 60_000);
                broker.process().advanceClock(random.nextInt(5000));
            }
            case CONTROLLER_CLOCK_JUMPS -> cluster.quorum.advanceClock(random.nextInt(5000));
            case CUT_TO_QUORUM -> SimQuorum.HOSTS.forEach(host -> cluster.network.cut(brokerId, host));
            case ISOLATE -> cluster.network.unplug(brokerId);
            case CUT_FROM_QUORUM -> SimQuorum.HOSTS.forEach(host -> cluster.network.cut(host, brokerId));
            case CUT_ONE_WAY -> cluster.network.cut(brokerId, neighbour);
            case CONTROLLER_FAILS_OVER -> cluster.quorum.failOver();
            case CONTROLLER_PAUSES -> cluster.quorum.pause();
            case QUORUM_DOWN -> cluster.quorum.stop();
            case NEW_PRODUCER -> cluster.addProducer(brokerId % SimCluster.PARTITIONS);
            case REASSIGN -> operator.reassignRandomly();
            case CANCEL_REASSIGNMENTS -> operator.cancelReassignments();
            case ELECT_PREFERRED -> operator.electPreferred();
            case DRAIN -> operator.drain(brokerId, true);
            case UNDRAIN -> operator.drain(brokerId, false);
            case BALANCE -> operator.releaseAndBalance();
            case ROLL_BACK -> broker.rollBack();
            case STORE_DOWN -> cluster.setStores(SimObjectStore.Condition.DOWN);
            case STORE_FLAKES -> cluster.setStores(SimObjectStore.Condition.FLAKY);
            case FINALIZE -> operator.finalizeUpgrade();
        }
        cluster.time.runFor(thenMs);
    }

    /**
     * Delays the leaders' proposals to add the joiner to the ISR until it has lost its disk. Random faults would seldom
     * arrange that.
     */
    private static void wipeWhileJoining(SimCluster cluster, SimBroker joiner) {
        List<SimBroker> others =
                cluster.brokers.stream().filter(other -> other != joiner).toList();
        joiner.kill();
        cluster.time.runFor(150);
        joiner.start();
        cluster.time.runFor(cluster.time.random.nextInt(20));
        others.forEach(other -> SimQuorum.HOSTS.forEach(host -> cluster.network.cut(other.id, host)));
        cluster.time.runFor(200);
        cluster.replaceDisk(joiner);
        // Long enough for the controller to fence the joiner, so that its next process may register at once.
        cluster.time.runFor(30);
        others.forEach(other -> cluster.network.cut(other.id, joiner.id));
        joiner.start();
        cluster.time.runFor(200);
        cluster.network.restoreLinks();
    }

    @Override
    public String toString() {
        return "new Fault(" + kind + ", " + victim + ", " + thenMs + ")";
    }
}
