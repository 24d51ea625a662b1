package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The resource is a log directory with every file in version 1: five batches of producer 9, and a clean shutdown. */
class EarlierFormatsTest {
    @Test
    void version1OpensAndCarriesOn(@TempDir Path directory) throws Exception {
        copy(Path.of(getClass().getResource("/format-1").toURI()), directory);

        try (TestStore broker = TestStore.onFiles(directory)) {
            assertThat(broker.store.cleanShutdownEpoch()).isEqualTo(7);
            assertThat(Logs.values(broker.log())).isEqualTo(Logs.numbered(5));
            assertThat(broker.log().lastStableOffset()).isEqualTo(4);

            Cleaning.moveStart(broker.log(), 4);
            broker.restart();

            assertThat(broker.store.hasLostData()).isFalse();
            assertThat(broker.log().startOffset()).isEqualTo(4);
            assertThat(broker.log().endOfEpoch(0)).isEqualTo(new EpochEnd(0, 2));
            assertThat(broker.log().checkSequence(Logs.sequenced(9, 1, 0, 1)).kind())
                    .isEqualTo(Kind.DUPLICATE);
        }
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }
}
