package io.millrace.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.store.StoreException;
import io.millrace.storage.producer.TransactionIndex.Abort;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class RemoteIndexTest {
    private static final RemoteIndex INDEX = new RemoteIndex(
            List.of(new Block(10, 20, 0, 300, 1000, 7), new Block(20, 25, 300, 100, 900, 8)),
            List.of(new Abort(5, 12, 21)),
            3,
            1000,
            15,
            true);

    @Test
    void itIsReadAsItWasWritten() throws StoreException {
        assertThat(RemoteIndex.decode("key", INDEX.encode())).isEqualTo(INDEX);
    }

    @Test
    void everyFlippedBitAndEveryTruncationIsRefused() {
        byte[] bytes = INDEX.encode();
        for (int bit = 0; bit < Byte.SIZE * bytes.length; bit++) {
            byte[] flipped = bytes.clone();
            flipped[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            for (byte[] damaged : List.of(flipped, Arrays.copyOf(bytes, bit / Byte.SIZE))) {
                assertThatThrownBy(() -> RemoteIndex.decode("key", damaged))
                        .isInstanceOf(StoreException.class)
                        .hasMessageContainingAll("key", "checksum");
            }
        }
    }

    @Test
    void anAbortCountsFromItsFirstOffsetToItsMarker() {
        assertThat(INDEX.abortedIn(10, 12)).isEmpty();
        assertThat(INDEX.abortedIn(10, 13)).hasSize(1);
        assertThat(INDEX.abortedIn(21, 25)).hasSize(1);
        assertThat(INDEX.abortedIn(22, 25)).isEmpty();
    }
}
