package io.millrace.storage;

import static io.millrace.storage.Logs.batch;
import static io.millrace.storage.Logs.marker;
import static io.millrace.storage.Logs.sequenced;
import static io.millrace.storage.Logs.timed;
import static io.millrace.storage.Logs.transactional;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchCoalescerTest {
    private static final int PRODUCERS = 3;

    @TempDir
    Path together;

    @TempDir
    Path oneByOne;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void batchesOfferedTogetherAreTreatedAsIfOfferedOneByOne(long seed) throws IOException {
        try (var coalesced = TestStore.onFiles(together);
                var single = TestStore.onFiles(oneByOne)) {
            coalesced.settings = single.settings = new LogSettings(2000, 1000, 150, Long.MAX_VALUE);
            var random = new Random(seed);
            int writesSaved = 0;
            for (int turn = 0; turn < 100; turn++) {
                var batches = new ArrayList<RecordBatch>();
                var verdicts = new ArrayList<SequenceVerdict.Kind>();
                for (int left = 1 + random.nextInt(8); left > 0; left--) {
                    RecordBatch batch = anyBatch(random, single.log());
                    batches.add(RecordBatch.at(
                            ByteBuffer.allocate(batch.sizeInBytes())
                                    .put(batch.bytes())
                                    .flip(),
                            0));
                    verdicts.addAll(offer(single.log(), List.of(batch)));
                }
                var coalescedVerdicts = new ArrayList<SequenceVerdict.Kind>();
                for (; coalescedVerdicts.size() < batches.size(); writesSaved--) {
                    coalescedVerdicts.addAll(
                            offer(coalesced.log(), batches.subList(coalescedVerdicts.size(), batches.size())));
                }
                writesSaved += batches.size();
                assertThat(coalescedVerdicts).isEqualTo(verdicts);
            }
            assertThat(writesSaved).isGreaterThan(20);
            assertThat(coalesced.log().activeProducers())
                    .containsExactlyInAnyOrderElementsOf(single.log().activeProducers());
            assertThat(segmentsIn(together)).isEqualTo(segmentsIn(oneByOne));
        }
    }

    @Test
    void aWriteIsNoLargerThanItsBuffer() throws IOException {
        try (var broker = TestStore.onFiles(together)) {
            broker.settings = Logs.ONE_SEGMENT;
            Logs.fill(broker.log(), 1);
            String third = "x".repeat(BatchCoalescer.MAX_BYTES / 3);

            assertThat(broker.log().appendAsLeader(List.of(batch(third), batch(third), batch(third)), 0))
                    .isEqualTo(2);
            assertThat(broker.log().appendAsLeader(List.of(batch(third.repeat(4)), batch("small")), 0))
                    .isEqualTo(1);
            assertThat(broker.log().endOffset()).isEqualTo(4);
        }
    }

    /** Returns the verdict on each batch that it has dealt with. */
    private static List<SequenceVerdict.Kind> offer(PartitionLog log, List<RecordBatch> batches) throws IOException {
        SequenceVerdict.Kind first = log.checkSequence(batches.get(0)).kind();
        return Collections.nCopies(first == SequenceVerdict.Kind.ACCEPT ? log.appendAsLeader(batches, 0) : 1, first);
    }

    /** Mostly a producer's next. */
    private static RecordBatch anyBatch(Random random, PartitionLog log) {
        int id = random.nextInt(PRODUCERS);
        ActiveProducer known = log.activeProducer(id);
        int epoch = known == null ? 0 : known.epoch();
        int next = known == null ? 0 : known.lastSequence() + 1;
        return switch (random.nextInt(20)) {
            case 0 -> sequenced(id, epoch, Math.max(0, next - 1), 1);
            case 1 -> sequenced(id, epoch, next + 1, 1);
            case 2 -> sequenced(id, epoch + 1, 0, 1);
            case 3 -> sequenced(id, Math.max(0, epoch - 1), next, 1);
            case 4 -> transactional(id, epoch, next);
            case 5, 6 -> marker(id, epoch, true);
            case 7, 8 -> timed(Compression.NONE, random.nextInt(3000));
            default -> sequenced(id, epoch, next, 1 + random.nextInt(2));
        };
    }

    private static Map<String, ByteBuffer> segmentsIn(Path directory) throws IOException {
        var segments = new TreeMap<String, ByteBuffer>();
        try (var files = Files.newDirectoryStream(directory.resolve(Logs.PARTITION.toString()), "*.log")) {
            for (Path file : files) {
                segments.put(file.getFileName().toString(), ByteBuffer.wrap(Files.readAllBytes(file)));
            }
        }
        return segments;
    }
}
