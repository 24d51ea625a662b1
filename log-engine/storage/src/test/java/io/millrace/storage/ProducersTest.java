package io.millrace.storage;

import static io.millrace.storage.Logs.sequenced;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProducersTest {
    private static final long EXPIRATION_MS = 60_000;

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
    void theLastFiveBatchesAreKnownAsDuplicatesAfterACrashAndAfterAStop() throws IOException {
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
    void theLongestSilentProducerMakesRoom() throws IOException {
        for (int id = 0; id < Producers.MAX_PRODUCERS; id++) {
            append(sequenced(id, 0, 0, 1));
        }
        append(sequenced(0, 0, 1, 1));
        append(sequenced(Producers.MAX_PRODUCERS, 0, 0, 1));

        assertThat(verdict(1, 0, 1, 1)).isEqualTo(Kind.UNKNOWN_PRODUCER);
        assertThat(verdict(0, 0, 1, 1)).isEqualTo(Kind.DUPLICATE);
        assertThat(verdict(2, 0, 0, 1)).isEqualTo(Kind.DUPLICATE);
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
