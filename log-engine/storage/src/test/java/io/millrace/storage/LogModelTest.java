package io.millrace.storage;

import static io.millrace.storage.Logs.PARTITION;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Runs generated histories on a disk that loses power, and compares the log with a plain list after each step. */
class LogModelTest {
    private static final Path DIRECTORY = Path.of("/data");

    enum Action {
        APPEND,
        COPY,
        NEW_EPOCH,
        PREPARE_FLUSH,
        RUN_FLUSHES,
        CHECKPOINT,
        LEASE,
        TRUNCATE,
        DELETE,
        CRASH,
        LOSE_POWER,
        RESTART
    }

    /** With {@code haltAfter} at 0 or more, the power fails after that many changes to the disk. */
    record Step(Action action, long seed, int haltAfter) {}

    @Provide
    Arbitrary<List<Step>> histories() {
        Arbitrary<Action> actions = Arbitraries.oneOf(
                Arbitraries.of(Action.class),
                Arbitraries.of(Action.APPEND, Action.COPY, Action.APPEND, Action.RUN_FLUSHES, Action.TRUNCATE));
        Arbitrary<Integer> halts =
                Arbitraries.of(IntStream.range(-60, 12).boxed().toList());
        return Combinators.combine(actions, Arbitraries.longs(), halts)
                .as(Step::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(80);
    }

    @Property(tries = 1000, seed = "20261")
    void theLogIsAlwaysAPrefixOfWhatWasWrittenAndKeepsWhatWasFlushed(@ForAll("histories") List<Step> history)
            throws IOException {
        var run = new Run();
        for (Step step : history) {
            run.take(step);
        }
        run.finish();
    }

    private static final class Run {
        private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
        private final TestStore broker = new TestStore(disk, DIRECTORY);
        private final List<RecordBatch> model = new ArrayList<>();
        private final List<IoTask> flushes = new ArrayList<>();
        private final Map<Lease, ByteBuffer> leases = new LinkedHashMap<>();
        private PartitionLog log;
        private Random random;
        private UUID topicId = Logs.TOPIC_ID;
        private long durableOffset;
        private int epoch;

        Run() throws IOException {
            open();
        }

        void take(Step step) throws IOException {
            random = new Random(step.seed());
            if (step.haltAfter() < 0) {
                act(step.action());
            } else {
                actUntilThePowerFails(step);
            }
            assertThat(log.endOffset()).isEqualTo(modelEnd());
            checkReads();
            checkEpochs();
            checkTimes();
            checkProducers();
            leases.forEach((lease, bytes) -> assertThat(lease.bytes()).isEqualTo(bytes));
        }

        void finish() throws IOException {
            leases.keySet().forEach(Lease::close);
            broker.stop();
            assertThat(disk.openFileCount()).isZero();
            assertThat(disk.mappingCount()).isZero();
        }

        private void actUntilThePowerFails(Step step) throws IOException {
            disk.haltAfter(step.haltAfter());
            try {
                act(step.action());
            } catch (IOException e) {
                assertThat(e).hasStackTraceContaining("halted");
            }
            act(Action.LOSE_POWER);
        }

        private void act(Action action) throws IOException {
            switch (action) {
                case APPEND -> append();
                case COPY -> copy();
                case NEW_EPOCH -> epoch += 1 + random.nextInt(2);
                case PREPARE_FLUSH -> flushes.add(log.prepareFlush(random.nextBoolean()));
                case RUN_FLUSHES -> runFlushes();
                case CHECKPOINT -> broker.store.checkpoint();
                case LEASE -> lease();
                case TRUNCATE -> truncate();
                case DELETE -> replaceTopic();
                case CRASH -> {
                    long end = modelEnd();
                    disk.crash();
                    recover();
                    assertThat(log.endOffset()).isEqualTo(end);
                }
                case LOSE_POWER -> {
                    disk.losePower(random);
                    recover();
                }
                case RESTART -> {
                    broker.stop();
                    durableOffset = modelEnd();
                    disk.losePower(random);
                    recover();
                }
            }
        }

        private void append() throws IOException {
            for (int left = 1 + random.nextInt(6); left > 0; left--) {
                log.appendAsLeader(addToModel(), epoch);
            }
            log.setHighWatermark(log.endOffset());
        }

        private void copy() throws IOException {
            ByteBuffer batches = ByteBuffer.allocate(4096);
            for (int left = 1 + random.nextInt(12); left > 0; left--) {
                batches.put(addToModel().bytes());
            }
            log.appendAsFollower(batches.flip());
        }

        private RecordBatch addToModel() {
            long producer = random.nextInt(3);
            List<RecordBatch> earlier = batchesOf(producer);
            int sequence =
                    earlier.isEmpty() ? 0 : earlier.get(earlier.size() - 1).lastSequence() + 1;
            var builder = new BatchBuilder(Compression.NONE).producer(producer, (short) 0, sequence);
            for (int left = 1 + random.nextInt(2); left > 0; left--) {
                // Equal sizes let a stale batch or segment line up with new ones.
                builder.add(modelEnd() + random.nextInt(30), null, new byte[] {(byte) random.nextInt()}, List.of());
            }
            RecordBatch batch = builder.build();
            batch.stamp(modelEnd(), epoch);
            model.add(batch);
            return batch;
        }

        private void runFlushes() throws IOException {
            boolean includeActive = random.nextBoolean();
            flushes.add(log.prepareFlush(includeActive));
            while (!flushes.isEmpty()) {
                flushes.remove(0).run();
            }
            assertThat(log.hasUnflushedSegments()).isFalse();
            assertThat(log.flushedOffset()).isBetween(includeActive ? modelEnd() : 0, modelEnd());
            durableOffset = Math.max(durableOffset, log.flushedOffset());
        }

        private void lease() throws IOException {
            Lease lease = log.read(randomOffset(), Long.MAX_VALUE, random.nextInt(1000), true);
            leases.put(
                    lease,
                    ByteBuffer.allocate(lease.sizeInBytes()).put(lease.bytes()).flip());
        }

        private void truncate() throws IOException {
            long offset = randomOffset();
            long end = model.stream()
                    .mapToLong(RecordBatch::nextOffset)
                    .filter(next -> next <= offset)
                    .max()
                    .orElse(0);
            durableOffset = Math.min(durableOffset, end);
            log.truncateTo(offset);
            model.removeIf(batch -> batch.nextOffset() > end);
            assertThat(log.highWatermark()).isLessThanOrEqualTo(end);
        }

        private void replaceTopic() throws IOException {
            topicId = new UUID(0, topicId.getLeastSignificantBits() + 1);
            model.clear();
            durableOffset = 0;
            broker.store.delete(PARTITION);
            open();
        }

        private void recover() throws IOException {
            flushes.clear();
            leases.clear();
            broker.start();
            assertThat(broker.store.hasLostData()).isFalse();
            open();
            assertThat(log.endOffset()).isBetween(durableOffset, modelEnd());
            assertThat(log.highWatermark()).isLessThanOrEqualTo(log.endOffset());
            model.removeIf(batch -> batch.nextOffset() > log.endOffset());
        }

        private void open() throws IOException {
            log = broker.store.open(PARTITION, topicId, Logs.TEN_TO_A_SEGMENT);
        }

        private void checkReads() throws IOException {
            for (RecordBatch batch : model) {
                try (Lease lease = log.read(batch.lastOffset(), Long.MAX_VALUE, 0, true)) {
                    assertThat(lease.bytes().equals(batch.bytes())).isTrue();
                }
            }
            long offset = randomOffset();
            long limit = randomOffset();
            int maxBytes = random.nextInt(500);
            try (Lease lease = log.read(offset, limit, maxBytes, false)) {
                assertThat(lease.sizeInBytes()).isLessThanOrEqualTo(maxBytes);
                assertThat(lease.nextOffset()).isLessThanOrEqualTo(limit);
            }
        }

        private void checkEpochs() {
            int asked = random.nextInt(epoch + 2);
            int found = model.stream()
                    .mapToInt(RecordBatch::leaderEpoch)
                    .filter(it -> it <= asked)
                    .max()
                    .orElse(-1);
            long end = model.stream()
                    .filter(batch -> batch.leaderEpoch() > asked)
                    .mapToLong(RecordBatch::baseOffset)
                    .min()
                    .orElse(modelEnd());
            assertThat(log.endOfEpoch(asked)).isEqualTo(new EpochEnd(found, end));
            assertThat(model).allMatch(batch -> log.epochAt(batch.lastOffset()) == batch.leaderEpoch());
        }

        private void checkTimes() throws IOException {
            long time = randomOffset() + random.nextInt(30);
            assertThat(log.searchTime(time, Long.MAX_VALUE).run()).isEqualTo(firstAtOrAfter(time));
            assertThat(Logs.maxTimestamp(log))
                    .isEqualTo(model.stream()
                            .mapToLong(RecordBatch::maxTimestamp)
                            .max()
                            .orElse(-1));
        }

        private TimedOffset firstAtOrAfter(long time) {
            for (RecordBatch batch : model) {
                try (RecordCursor cursor = batch.records()) {
                    while (cursor.next()) {
                        if (cursor.timestamp() >= time) {
                            return new TimedOffset(cursor.offset(), cursor.timestamp(), batch.leaderEpoch());
                        }
                    }
                }
            }
            return null;
        }

        private void checkProducers() {
            long producer = random.nextInt(3);
            List<RecordBatch> sent = batchesOf(producer);
            for (RecordBatch batch : sent.subList(Math.max(0, sent.size() - 5), sent.size())) {
                assertThat(log.checkSequence(batch))
                        .isEqualTo(new SequenceVerdict(
                                Kind.DUPLICATE, batch.baseOffset(), batch.nextOffset(), batch.maxTimestamp()));
            }
            int next = sent.stream().mapToInt(RecordBatch::recordCount).sum();
            assertThat(log.checkSequence(Logs.sequenced(producer, 0, next, 1)).kind())
                    .isEqualTo(Kind.ACCEPT);
        }

        private List<RecordBatch> batchesOf(long producer) {
            return model.stream()
                    .filter(batch -> batch.producerId() == producer)
                    .toList();
        }

        private long randomOffset() {
            return random.nextInt((int) modelEnd() + 1);
        }

        private long modelEnd() {
            return model.isEmpty() ? 0 : model.get(model.size() - 1).nextOffset();
        }
    }
}
