package io.millrace.storage;

import static io.millrace.storage.Logs.sequenced;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.ProducerStateTable;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProducerStateTest {
    private static final long EXPIRATION_MS = 60_000;

    private static final long SMALL_HEAP_BYTES = 4 << 20;

    private TestStore broker;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        broker = TestStore.onFiles(directory);
        broker.settings = new LogSettings(1 << 20, Long.MAX_VALUE, 4096, EXPIRATION_MS);
    }

    @AfterEach
    void stop() throws IOException {
        broker.close();
    }

    @Test
    void theLastFiveBatchesAreKnownAsDuplicatesAfterACrashAndAfterACleanShutdown() throws IOException {
        for (int i = 0; i < 7; i++) {
            append(sequenced(9, 0, 2 * i, 2));
        }
        for (IoTask event : List.<IoTask>of(() -> {}, broker::start, broker::restart)) {
            event.run();
            for (int i = 2; i < 7; i++) {
                assertThat(broker.log().checkSequence(sequenced(9, 0, 2 * i, 2)))
                        .isEqualTo(new SequenceVerdict(Kind.DUPLICATE, 2L * i, 2L * i + 2, 1000));
            }
            assertThat(verdict(9, 0, 2, 2)).isEqualTo(Kind.OUT_OF_ORDER);
            assertThat(verdict(9, 0, 12, 1)).as("same start, other end").isEqualTo(Kind.OUT_OF_ORDER);
            assertThat(verdict(9, 0, 15, 1)).isEqualTo(Kind.OUT_OF_ORDER);
            assertThat(verdict(9, 0, 14, 1)).isEqualTo(Kind.ACCEPT);
        }
    }

    @Test
    void aNewEpochStartsAtZeroAndFencesTheOld() throws IOException {
        append(sequenced(9, 0, 0, 3));
        assertThat(verdict(9, 1, 3, 1)).isEqualTo(Kind.OUT_OF_ORDER);
        assertThat(verdict(9, 1, 0, 3)).isEqualTo(Kind.ACCEPT);

        append(sequenced(9, 1, 0, 1));

        assertThat(verdict(9, 0, 3, 1)).isEqualTo(Kind.STALE_EPOCH);
        assertThat(verdict(9, 1, 0, 3)).isEqualTo(Kind.OUT_OF_ORDER);
    }

    @Test
    void sequencesWrapAround() throws IOException {
        append(sequenced(1, 0, Integer.MAX_VALUE - 1, 2));
        append(sequenced(2, 0, Integer.MAX_VALUE - 1, 4));

        assertThat(verdict(1, 0, 0, 1)).isEqualTo(Kind.ACCEPT);
        assertThat(verdict(2, 0, 2, 1)).isEqualTo(Kind.ACCEPT);
        assertThat(verdict(2, 0, Integer.MAX_VALUE - 1, 4)).isEqualTo(Kind.DUPLICATE);
    }

    @Test
    void aProducerExpiresByTheBrokersClock() throws IOException {
        append(sequenced(9, 0, 0, 1));
        broker.nowMs += EXPIRATION_MS - 1;
        broker.restart();
        assertThat(verdict(9, 0, 0, 1)).isEqualTo(Kind.DUPLICATE);

        broker.nowMs++;

        assertThat(verdict(9, 0, 1, 1)).isEqualTo(Kind.UNKNOWN_PRODUCER);
        assertThat(verdict(9, 0, 0, 1)).isEqualTo(Kind.ACCEPT);
    }

    @Test
    void aRetryIsStoredOnceOrRefusedHoweverManyOthersHaveWritten() throws IOException {
        useSmallHeap();
        for (int id = 0; id < 3000; id++) {
            append(sequenced(id, 0, 0, 1));
        }
        IoTask loseSnapshots = () -> {
            broker.stop();
            broker.directory().removeSideFiles(0, 0);
            broker.start();
        };
        for (IoTask event : List.<IoTask>of(() -> {}, broker::start, broker::restart, broker::restart, loseSnapshots)) {
            event.run();
            var verdicts = new TreeSet<Kind>();
            for (int id = 0; id < 3000; id++) {
                verdicts.add(verdict(id, 0, 0, 1));
            }
            assertThat(verdicts).containsExactlyInAnyOrder(Kind.DUPLICATE, Kind.MAY_BE_EVICTED);
        }
    }

    @Test
    void evictionRefusesNoBatchThatCannotBeARetry() throws IOException {
        useSmallHeap();
        for (int id = 0; id < 6000; id += 2) {
            append(sequenced(id, 0, 0, 1));
        }
        RecordBatch later = new BatchBuilder(Compression.NONE)
                .producer(1, (short) 0, 0)
                .add(1001, null, null, List.of())
                .build();

        assertThat(broker.log().checkSequence(later).kind())
                .as("a new producer with an old id")
                .isEqualTo(Kind.ACCEPT);
        assertThat(verdict(6001, 0, 0, 1)).as("a new id").isEqualTo(Kind.ACCEPT);
        assertThat(verdict(0, 1, 0, 1)).as("a new epoch").isEqualTo(Kind.ACCEPT);
        assertThat(verdict(0, 0, 1, 1)).as("the next batch").isEqualTo(Kind.UNKNOWN_PRODUCER);
        broker.nowMs += EXPIRATION_MS;
        assertThat(verdict(0, 0, 0, 1)).as("once it would have expired").isEqualTo(Kind.ACCEPT);
    }

    @Test
    void aRetryIsRefusedThoughTheBrokerStampsItWithALaterTime() throws IOException {
        useSmallHeap();
        for (int id = 0; id < 3000; id++) {
            RecordBatch batch = sequenced(id, 0, 0, 1);
            batch.stampAppendTime(500);
            append(batch);
        }
        broker.restart();
        RecordBatch retry = sequenced(0, 0, 0, 1);
        retry.stampAppendTime(2000);
        assertThat(broker.log().checkSequence(retry).kind()).isEqualTo(Kind.MAY_BE_EVICTED);
    }

    @Test
    void allPartitionsTogetherKeepToAnEighthOfTheHeapAndTheSmallOnesEvictNothing() throws IOException {
        useSmallHeap();
        append(sequenced(7, 0, 0, 1));
        for (int partition = 0; partition < 40; partition++) {
            PartitionLog log = broker.log(new TopicPartition("flooded", partition));
            for (int id = 0; id < 400; id++) {
                log.appendAsLeader(sequenced(id, 0, 0, 1), 0);
            }
        }
        for (IoTask event : List.<IoTask>of(() -> {}, broker::start, broker::restart)) {
            event.run();
            long bytes = broker.store.partitions().stream()
                    .mapToLong(name -> broker.store.find(name).producers().heapBytes())
                    .sum();
            assertThat(bytes).isBetween(SMALL_HEAP_BYTES / 16, SMALL_HEAP_BYTES / 8);
            assertThat(verdict(7, 0, 0, 1)).isEqualTo(Kind.DUPLICATE);
        }
    }

    @Test
    void openTransactionsAreBoundedForTheNodeAndADeletedLogFreesItsShare() throws IOException {
        useSmallHeap();
        var other = new TopicPartition("other", 0);
        PartitionLog full = broker.log(other);
        for (int id = 0; full.checkSequence(Logs.transactional(id, 0, 0)).kind() == Kind.ACCEPT; id++) {
            full.appendAsLeader(Logs.transactional(id, 0, 0), 0);
        }
        assertThat(full.endOffset()).isLessThan(ProducerStateTable.MAX_OPEN_TRANSACTIONS);
        assertThat(broker.log().checkSequence(Logs.transactional(1, 0, 0)).kind())
                .isEqualTo(Kind.TOO_MANY_TRANSACTIONS);
        assertThat(verdict(1, 0, 0, 1)).isEqualTo(Kind.ACCEPT);

        broker.store.delete(other);
        assertThat(broker.log().checkSequence(Logs.transactional(1, 0, 0)).kind())
                .isEqualTo(Kind.ACCEPT);
    }

    private void useSmallHeap() throws IOException {
        broker.heapBytes = SMALL_HEAP_BYTES;
        broker.restart();
    }

    private void append(RecordBatch batch) throws IOException {
        broker.log().appendAsLeader(batch, 0);
    }

    private Kind verdict(long producerId, int epoch, int baseSequence, int count) throws IOException {
        return broker.log()
                .checkSequence(sequenced(producerId, epoch, baseSequence, count))
                .kind();
    }
}
