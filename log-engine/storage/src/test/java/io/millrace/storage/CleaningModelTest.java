package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import org.junit.jupiter.api.Test;

/** A leader and a lagging follower clean their logs on disks that lose power, and are compared with all that was written. */
class CleaningModelTest {
    private static final Path DIRECTORY = Path.of("/data");
    private static final int PRODUCERS = 3;

    enum Action {
        WRITE,
        END_TRANSACTION,
        NEW_EPOCH,
        PASS_TIME,
        COMPACT,
        DELETE,
        COPY,
        LEASE,
        CHECKPOINT,
        RESTART,
        LOSE_POWER
    }

    /** With {@code haltAfter} at 0 or more, the power fails after that many changes to the disk. */
    record Step(Action action, long seed, int haltAfter) {}

    @Provide
    Arbitrary<List<Step>> histories() {
        Arbitrary<Action> actions = Arbitraries.oneOf(
                Arbitraries.of(Action.class),
                Arbitraries.of(Action.WRITE, Action.END_TRANSACTION, Action.COMPACT, Action.COPY, Action.PASS_TIME));
        return Combinators.combine(
                        actions,
                        Arbitraries.longs(),
                        Arbitraries.of(IntStream.range(-50, 25).boxed().toList()))
                .as(Step::new)
                .list()
                .ofMaxSize(150)
                .withSizeDistribution(RandomDistribution.uniform());
    }

    @Property(tries = 300, seed = "20262")
    void readersSeeTheLatestCommittedValueOfEveryKeyAndNothingElse(@ForAll("histories") List<Step> history)
            throws IOException {
        var run = new Run();
        for (Step step : history) {
            run.take(step);
        }
        run.finish();
    }

    @Test
    void thePowerMayFailAtEveryStepOfCompactionDeletionAndStartingOver() throws IOException {
        for (Action action : List.of(Action.COMPACT, Action.DELETE, Action.COPY)) {
            for (int seed = 0; seed < 4; seed++) {
                int haltAfter = 0;
                while (haltsIn(new Step(action, seed, haltAfter))) {
                    haltAfter++;
                }
                assertThat(haltAfter).as("the steps of %s", action).isGreaterThan(2);
            }
        }
    }

    private static boolean haltsIn(Step last) throws IOException {
        var run = new Run();
        var random = new Random(last.seed());
        for (int round = 0; round < 12; round++) {
            for (Action action : List.of(
                    Action.WRITE,
                    Action.END_TRANSACTION,
                    Action.PASS_TIME,
                    round < 2 ? Action.COPY : Action.CHECKPOINT)) {
                run.act(run.leader, action, random);
            }
        }
        if (last.action() == Action.COPY) {
            Cleaning.moveStart(run.leader.log, run.leader.log.endOffset() - 3);
        }
        boolean halted =
                run.actUntilThePowerFails(last.action() == Action.COPY ? run.follower : run.leader, last, random);
        run.finish();
        return halted;
    }

    private static final class Replica {
        final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
        final TestStore broker = new TestStore(disk, DIRECTORY);
        final Map<Lease, ByteBuffer> leases = new LinkedHashMap<>();
        PartitionLog log = broker.log();

        Replica() throws IOException {}

        void losePower(Random random) throws IOException {
            disk.losePower(random);
            leases.clear();
            broker.start();
            assertThat(broker.store.hasLostData()).isFalse();
            log = broker.log();
            Cleaning.commitAndFlush(log);
        }
    }

    private static final class Run {
        final Replica leader = new Replica();
        final Replica follower = new Replica();
        private final TreeMap<Long, String> committed = new TreeMap<>();
        private final Map<Integer, TreeMap<Long, String>> open = new HashMap<>();
        private final List<Integer> epochs = new ArrayList<>();
        private final int[] sequences = new int[PRODUCERS];
        private final short[] producerEpochs = new short[PRODUCERS];
        private long startOffset;
        private int epoch;

        Run() throws IOException {}

        void take(Step step) throws IOException {
            var random = new Random(step.seed());
            Replica replica = step.action() == Action.COPY || random.nextInt(3) == 0 ? follower : leader;
            if (step.haltAfter() < 0 || step.action() == Action.WRITE || step.action() == Action.END_TRANSACTION) {
                act(replica, step.action(), random);
            } else {
                actUntilThePowerFails(replica, step, random);
            }
            check(leader, random);
            if (follower.log.endOffset() == leader.log.endOffset()) {
                check(follower, random);
            }
        }

        boolean actUntilThePowerFails(Replica replica, Step step, Random random) throws IOException {
            replica.disk.haltAfter(step.haltAfter());
            boolean halted = false;
            try {
                act(replica, step.action(), random);
            } catch (IOException e) {
                assertThat(e).hasStackTraceContaining("halted");
                halted = true;
            }
            replica.losePower(new Random(step.seed() + step.haltAfter()));
            return halted;
        }

        void finish() throws IOException {
            var random = new Random(0);
            while (follower.log.endOffset() < leader.log.endOffset()) {
                act(follower, Action.COPY, random);
            }
            for (Replica replica : List.of(leader, follower)) {
                check(replica, random);
                replica.leases.keySet().forEach(Lease::close);
                replica.broker.stop();
                assertThat(replica.disk.openFileCount()).isZero();
                assertThat(replica.disk.mappingCount()).isZero();
            }
        }

        void act(Replica replica, Action action, Random random) throws IOException {
            switch (action) {
                case WRITE -> {
                    for (int left = 1 + random.nextInt(8); left > 0; left--) {
                        write(random);
                    }
                }
                case END_TRANSACTION -> {
                    for (int producer = random.nextInt(2); producer < PRODUCERS; producer++) {
                        endTransaction(producer, random);
                    }
                }
                case NEW_EPOCH -> epoch++;
                case PASS_TIME -> {
                    leader.broker.nowMs += random.nextInt(2000);
                    follower.broker.nowMs = leader.broker.nowMs;
                }
                case COMPACT -> compact(replica, random);
                case DELETE ->
                    Cleaning.moveStart(
                            replica.log,
                            Math.min(
                                    replica.log.highWatermark(),
                                    replica == leader ? epochs.size() + 5 - random.nextInt(50) : startOffset));
                case COPY -> {
                    for (int left = 1 + random.nextInt(8); left > 0; left--) {
                        copy(random);
                    }
                }
                case LEASE -> {
                    Lease lease = replica.log.read(random.nextInt(epochs.size() + 1), Long.MAX_VALUE, 1000, true);
                    replica.leases.put(
                            lease,
                            ByteBuffer.allocate(lease.sizeInBytes())
                                    .put(lease.bytes())
                                    .flip());
                }
                case CHECKPOINT -> replica.broker.store.checkpoint();
                case RESTART -> {
                    replica.broker.stop();
                    replica.losePower(random);
                }
                case LOSE_POWER -> replica.losePower(random);
            }
            assertThat(leader.log.startOffset()).isGreaterThanOrEqualTo(startOffset);
            startOffset = leader.log.startOffset();
        }

        private void copy(Random random) throws IOException {

            Cleaning.copy(leader.log, follower.log, random.nextInt(1000));
        }

        private void compact(Replica replica, Random random) throws IOException {
            long purgeOffset = Math.min(
                    leader.log.compactor().cleanedOffset(),
                    follower.log.compactor().cleanedOffset());
            var goals =
                    new CompactionGoals(Cleaning.COMPACT, leader.log.compactor().cleanedOffset(), purgeOffset);
            Cleaning.compact(replica.log, goals, random.nextInt(4) == 0 ? 1 : 1 << 20);
        }

        private void write(Random random) throws IOException {
            int producer = random.nextInt(PRODUCERS + 2);
            var builder = new BatchBuilder(random.nextInt(8) == 0 ? Compression.GZIP : Compression.NONE);
            String[] pairs = Stream.generate(
                            () -> "k" + random.nextInt(9) + (random.nextInt(4) == 0 ? "" : "=" + random.nextInt(99)))
                    .limit(1 + random.nextInt(3))
                    .toArray(String[]::new);
            if (producer < PRODUCERS) {
                builder.producer(producer, producerEpochs[producer], sequences[producer])
                        .transactional();
                sequences[producer] += pairs.length;
            }
            RecordBatch batch = append(Cleaning.keyed(builder, leader.broker.nowMs, pairs));
            (producer < PRODUCERS ? open.computeIfAbsent(producer, id -> new TreeMap<>()) : committed)
                    .putAll(Cleaning.pairsIn(batch));
        }

        private void endTransaction(int producer, Random random) throws IOException {
            boolean commit = random.nextBoolean();
            if (random.nextBoolean()) {
                producerEpochs[producer]++;
                sequences[producer] = 0;
            }
            append(new Marker(producer, producerEpochs[producer], commit, 0).toBatch(leader.broker.nowMs));
            Map<Long, String> pairs = open.remove(producer);
            if (commit && pairs != null) {
                committed.putAll(pairs);
            }
        }

        private RecordBatch append(RecordBatch batch) throws IOException {
            assertThat(leader.log.checkSequence(batch).kind()).isEqualTo(Kind.ACCEPT);
            leader.log.appendAsLeader(batch, epoch);
            Cleaning.commitAndFlush(leader.log);
            while (epochs.size() < batch.nextOffset()) {
                epochs.add(epoch);
            }
            return batch;
        }

        private void check(Replica replica, Random random) throws IOException {
            PartitionLog log = replica.log;
            long firstOpen =
                    open.values().stream().mapToLong(TreeMap::firstKey).min().orElse(epochs.size());
            assertThat(log.endOffset()).isEqualTo(epochs.size());
            assertThat(log.lastStableOffset()).isEqualTo(Math.max(firstOpen, log.startOffset()));
            checkRecords(log, random);
            for (int producer = 0; producer < PRODUCERS; producer++) {
                assertThat(log.checkSequence(
                                        Logs.transactional(producer, producerEpochs[producer], sequences[producer]))
                                .kind())
                        .isEqualTo(Kind.ACCEPT);
                if (producerEpochs[producer] > 0) {
                    assertThat(log.checkSequence(Logs.transactional(producer, producerEpochs[producer] - 1, 0))
                                    .kind())
                            .isEqualTo(Kind.STALE_EPOCH);
                }
            }
            int asked = random.nextInt(epoch + 1);
            assertThat(log.endOfEpoch(asked).endOffset())
                    .isEqualTo(epochs.stream().filter(each -> each <= asked).count());
            replica.leases.forEach((lease, bytes) -> assertThat(lease.bytes()).isEqualTo(bytes));
        }

        private void checkRecords(PartitionLog log, Random random) throws IOException {
            long from = Math.max(log.startOffset(), Math.min(leader.log.startOffset(), log.lastStableOffset()));
            var read = Cleaning.readCommitted(log, from, random.nextInt(600), random.nextInt(600));
            var expected = committed.subMap(from, log.lastStableOffset());
            assertThat(expected.entrySet().containsAll(read.entrySet()))
                    .as("%s is part of %s", read, expected)
                    .isTrue();
            assertThat(table(read)).isEqualTo(table(expected));
            assertThat(read.headMap(log.compactor().cleanedOffset()).values().stream()
                            .map(pair -> pair.split("=", 2)[0])
                            .toList())
                    .doesNotHaveDuplicates();
        }

        /** By key, the offset of its latest value. */
        private static Map<String, Long> table(Map<Long, String> pairs) {
            var table = new TreeMap<String, Long>();
            pairs.forEach((offset, pair) ->
                    table.compute(pair.split("=", 2)[0], (key, old) -> pair.contains("=") ? offset : null));
            return table;
        }
    }
}
