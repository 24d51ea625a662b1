package io.millrace.system.simulation;

import io.millrace.metadata.image.LinkedTopic;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** One run of two clusters and a link. {@link #toString} is the Java that replays it. */
record LinkHistory(long seed, boolean isUnclean, List<Step> steps) {
    enum Action {
        FAULT_AT_SOURCE,
        FAULT_AT_TARGET,
        HEAL_BOTH,
        CUT_LINK,
        PAUSE_LINK,
        RESUME_LINK,
        MOVE_A_PRODUCER,
        DELETE_RECORDS,
        ELECT_UNCLEANLY,
        /** The step's fault hits the link's cluster as soon as writes are held, or soon after. */
        PROMOTE_AMID_A_FAULT,
        PROMOTE,
        FORCE
    }

    /** Only some actions inject the fault. All take its victim and its time. */
    record Step(Action action, Fault fault) {
        @Override
        public String toString() {
            return "new Step(" + action + ", " + fault + ")";
        }
    }

    static Arbitrary<LinkHistory> any() {
        Arbitrary<Action> actions = Arbitraries.frequency(
                Tuple.of(16, Action.FAULT_AT_SOURCE),
                Tuple.of(24, Action.FAULT_AT_TARGET),
                Tuple.of(20, Action.HEAL_BOTH),
                Tuple.of(5, Action.CUT_LINK),
                Tuple.of(3, Action.PAUSE_LINK),
                Tuple.of(5, Action.RESUME_LINK),
                Tuple.of(8, Action.MOVE_A_PRODUCER),
                Tuple.of(3, Action.DELETE_RECORDS),
                Tuple.of(8, Action.ELECT_UNCLEANLY),
                Tuple.of(4, Action.PROMOTE_AMID_A_FAULT),
                Tuple.of(3, Action.PROMOTE),
                Tuple.of(1, Action.FORCE));
        Arbitrary<Fault> faults = Combinators.combine(
                        Fault.basicKinds(),
                        Arbitraries.integers().between(1, 3),
                        Arbitraries.of(0, 20, 100, 400, 1700, 2600))
                .as(Fault::new);
        Arbitrary<List<Step>> steps = Combinators.combine(actions, faults)
                .as(Step::new)
                .withoutEdgeCases()
                .list()
                .ofMaxSize(30)
                .withSizeDistribution(RandomDistribution.uniform());
        return Combinators.combine(Arbitraries.randomValue(Random::nextLong), Arbitraries.of(false, false, true), steps)
                .as(LinkHistory::new);
    }

    /** Throws if a guarantee is broken or the clusters do not recover. Returns the number of events. */
    long run() {
        var link = new SimLink(seed, isUnclean);
        for (Step step : steps) {
            take(step, link);
        }
        link.healAndVerify();
        return link.source.time.eventCount();
    }

    private static void take(Step step, SimLink link) {
        Timeline time = link.source.time;
        Fault fault = step.fault();
        int partition = fault.victim() % SimLinkedTopic.PARTITIONS;
        switch (step.action()) {
            case FAULT_AT_SOURCE, FAULT_AT_TARGET -> {
                fault.inject(step.action() == Action.FAULT_AT_SOURCE ? link.source : link.target);
                return;
            }
            case PROMOTE_AMID_A_FAULT -> {
                link.promote(0);
                for (int ms = 0;
                        ms < 3000
                                && link.target.quorum.image().links().topics().values().stream()
                                        .noneMatch(LinkedTopic::holdsWrites);
                        ms++) {
                    time.runFor(1);
                }
                time.runFor(time.random.nextInt(30));
                fault.inject(time.random.nextInt(4) == 0 ? link.source : link.target);
                return;
            }
            case HEAL_BOTH -> link.heal();
            case CUT_LINK -> link.cut(fault.victim());
            case PAUSE_LINK -> link.setPaused(true);
            case RESUME_LINK -> link.setPaused(false);
            case MOVE_A_PRODUCER -> link.topic.moveOne();
            case DELETE_RECORDS -> link.topic.deleteRecords(partition);
            case ELECT_UNCLEANLY -> link.topic.electUncleanly(partition);
            case PROMOTE -> link.promote(time.random.nextBoolean() ? 0 : 300);
            case FORCE -> link.force();
        }
        time.runFor(fault.thenMs());
    }

    @Override
    public String toString() {
        return "new LinkHistory(" + seed + "L, " + isUnclean + ", " + History.listOf(steps) + ").run();";
    }
}
