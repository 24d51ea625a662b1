package io.millrace.storage;

import static io.millrace.storage.Logs.marker;
import static io.millrace.storage.Logs.sequenced;
import static io.millrace.storage.Logs.transactional;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.producer.ProducerStateTable;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.producer.TransactionIndex;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionsTest {
    private static final Path DIRECTORY = Path.of("/data");

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;

    @BeforeEach
    void start() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
    }

    @Test
    void aTransactionHoldsReadersBackUntilItsMarkerIsBelowTheHighWatermark() throws IOException {
        append(Logs.batch("a"), transactional(1, 0, 0), transactional(2, 0, 0), marker(1, 0, true), Logs.batch("b"));
        broker.log().setHighWatermark(3);
        broker.restart();
        assertThat(broker.log().lastStableOffset()).isEqualTo(1);

        broker.log().setHighWatermark(5);
        assertThat(broker.log().lastStableOffset()).isEqualTo(2);
        assertThat(broker.log().hasOpenTransaction(1, (short) 0)).isFalse();
        assertThat(broker.log().hasOpenTransaction(2, (short) 0)).isTrue();
        assertThat(broker.log().hasOpenTransaction(2, (short) 1)).isFalse();
    }

    @Test
    void abortsAreFoundAcrossSegmentsAfterACrashACleanShutdownAndTheLossOfEverySideFile() throws IOException {
        append(transactional(1, 0, 0), marker(1, 0, false), transactional(1, 0, 1), transactional(2, 0, 0));
        Logs.fill(broker.log(), 25);
        append(marker(1, 0, true), marker(2, 0, false), transactional(1, 0, 2), marker(1, 0, false));
        IoTask loseSideFiles = () -> {
            broker.stop();
            broker.directory().removeSideFiles(0, 0);
            broker.start();
        };

        for (IoTask event : List.<IoTask>of(() -> {}, broker::start, broker::restart, loseSideFiles)) {
            event.run();
            assertThat(abortedFrom(0)).containsExactly(new AbortedTransaction(1, 0), new AbortedTransaction(2, 3));
            assertThat(abortedFrom(2)).containsExactly(new AbortedTransaction(2, 3));
            assertThat(abortedFrom(31)).containsExactly(new AbortedTransaction(1, 31));
        }
    }

    @Test
    void truncatingAMarkerReopensItsTransaction() throws IOException {
        append(transactional(1, 0, 0), Logs.batch("a"), marker(1, 0, false));
        broker.log().truncateTo(2);
        assertThat(broker.log().hasOpenTransaction(1, (short) 0)).isTrue();

        append(marker(1, 0, true));
        assertThat(abortedFrom(0)).isEmpty();
    }

    @Test
    void aMarkerWithALaterEpochFencesTheOldAndRestartsTheSequence() throws IOException {
        append(transactional(1, 0, 0), new Marker(1, (short) 1, true, 5).toBatch(2000));
        broker.restart();

        assertThat(verdict(transactional(1, 0, 1))).isEqualTo(Kind.STALE_EPOCH);
        assertThat(verdict(marker(1, 0, false))).isEqualTo(Kind.STALE_EPOCH);
        assertThat(verdict(marker(1, 1, false))).isEqualTo(Kind.STALE_COORDINATOR);
        assertThat(verdict(transactional(1, 1, 1))).isEqualTo(Kind.OUT_OF_ORDER);
        assertThat(verdict(transactional(1, 1, 0))).isEqualTo(Kind.ACCEPT);
        assertThat(broker.log().activeProducers()).containsExactly(new ActiveProducer(1, (short) 1, -1, 2000, 5, -1));
    }

    @Test
    void aBatchWithoutSequenceIsCheckedForItsEpochAlone() throws IOException {
        append(transactional(1, 3, -1));

        assertThat(verdict(transactional(1, 3, -1))).isEqualTo(Kind.ACCEPT);
        assertThat(verdict(transactional(1, 2, -1))).isEqualTo(Kind.STALE_EPOCH);
        assertThat(broker.log().hasOpenTransaction(1, (short) 3)).isTrue();
    }

    @Test
    void anOpenTransactionNeverExpiresAndAdmitsNoPlainBatch() throws IOException {
        broker.settings = new LogSettings(1 << 20, Long.MAX_VALUE, 4096, 10);
        append(transactional(1, 0, 0), sequenced(2, 0, 0, 1));
        broker.nowMs += 100;
        append(Logs.batch("a"));

        assertThat(verdict(sequenced(1, 0, 1, 1))).isEqualTo(Kind.OUTSIDE_TRANSACTION);
        assertThat(broker.log().activeProducers()).containsExactly(new ActiveProducer(1, (short) 0, 0, 1000, -1, 0));
    }

    @Test
    void openTransactionsAndTheIndexOfASegmentAreBounded() throws IOException {
        broker.settings = Logs.ONE_SEGMENT;
        for (int id = 0; id < ProducerStateTable.MAX_OPEN_TRANSACTIONS; id++) {
            append(transactional(id, 0, 0));
        }
        RecordBatch oneMore = transactional(ProducerStateTable.MAX_OPEN_TRANSACTIONS, 0, 0);

        assertThat(broker.directory().segmentOffsets()).contains((long) TransactionIndex.MAX_ENTRIES);
        assertThat(verdict(oneMore)).isEqualTo(Kind.TOO_MANY_TRANSACTIONS);
        append(marker(0, 0, true));
        assertThat(verdict(oneMore)).isEqualTo(Kind.ACCEPT);
    }

    @Test
    void segmentsRollEarlyOnceTheIndexesOfTheNodeHaveUsedUpTheirMemory() throws IOException {
        broker.heapBytes = 64L * 100 * TransactionIndex.HEAP_BYTES_PER_ENTRY;
        broker.settings = Logs.ONE_SEGMENT;
        broker.restart();
        for (int id = 0; id < 140; id++) {
            append(marker(id, 0, true));
        }
        assertThat(broker.directory().segmentOffsets()).containsExactly(0L, 100L, 132L);

        broker.log().prepareFlush(false).run();
        for (int id = 0; id < 50; id++) {
            append(marker(1000 + id, 0, true));
        }
        assertThat(broker.directory().segmentOffsets()).hasSize(3);
    }

    private void append(RecordBatch... batches) throws IOException {
        for (RecordBatch batch : batches) {
            assertThat(verdict(batch)).isEqualTo(Kind.ACCEPT);
            broker.log().appendAsLeader(batch, 0);
        }
    }

    private Kind verdict(RecordBatch batch) throws IOException {
        return broker.log().checkSequence(batch).kind();
    }

    private List<AbortedTransaction> abortedFrom(long offset) throws IOException {
        try (Lease lease = broker.log().read(offset, Long.MAX_VALUE, 1 << 20, true)) {
            return broker.log().abortedIn(lease);
        }
    }
}
