package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.ObjectStore.ListedObject;
import io.millrace.remote.store.StoreException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every back end must do. */
abstract class ObjectStoreContract {
    static final byte[] BYTES = randomBytes(300_000);

    ObjectStore store;

    /** An empty one. */
    abstract ObjectStore newStore() throws IOException;

    @BeforeEach
    void open() throws IOException {
        store = newStore();
        store.prepare();
    }

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void aRangeIsReadAsItWasWritten() throws IOException {
        store.put("a/b c+d%20", BYTES);

        assertThat(read("a/b c+d%20", 1234, 200_000)).isEqualTo(Arrays.copyOfRange(BYTES, 1234, 201_234));
        assertThat(store.list("a/")).containsExactly(new ListedObject("a/b c+d%20", BYTES.length));
    }

    @Test
    void aMissingOrShortObjectIsNamed() throws IOException {
        store.put("a/short", new byte[10]);

        assertThatThrownBy(() -> read("a/absent", 0, 1))
                .isInstanceOf(StoreException.class)
                .hasMessageContainingAll("a/absent", "missing");
        for (int position : List.of(5, 10, 20)) {
            assertThatThrownBy(() -> read("a/short", position, 6)).hasMessageContainingAll("a/short", "too short");
        }
    }

    @Test
    void contentThatFailsHalfwayLeavesNoObject() throws IOException {
        var failure = new IOException("the disk has failed");
        ObjectStore.Content failing = () -> {
            var left = new ArrayDeque<>(List.of(ByteBuffer.wrap(BYTES)));
            return () -> {
                if (left.isEmpty()) {
                    throw failure;
                }
                return left.remove();
            };
        };

        assertThatThrownBy(() -> store.put("a/half", 2L * BYTES.length, failing))
                .isSameAs(failure);
        assertThat(store.list("a/")).isEmpty();
    }

    @Test
    void aLargeObjectIsNotHeldInMemory() throws IOException {
        int chunks = 500;
        long sizeBytes = (long) chunks * BYTES.length;
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        store.put("a/first", BYTES);
        long before = threads.getCurrentThreadAllocatedBytes();

        store.put("a/large", sizeBytes, () -> {
            var left = new AtomicInteger(chunks);
            return () -> left.getAndDecrement() > 0 ? ByteBuffer.wrap(BYTES) : null;
        });

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(sizeBytes / 10);
        assertThat(read("a/large", sizeBytes - BYTES.length, BYTES.length)).isEqualTo(BYTES);
    }

    @Test
    void moreObjectsThanOnePageAreListedAndDeleted() throws IOException {
        List<String> keys = IntStream.range(0, 1001).mapToObj(i -> "a/" + i).toList();
        for (String key : keys) {
            store.put(key, new byte[1]);
        }
        store.put("ab/other", new byte[1]);

        assertThat(store.list("a/")).map(ListedObject::key).containsExactlyInAnyOrderElementsOf(keys);
        store.delete(keys);
        store.delete(List.of("a/0"));
        assertThat(store.list("a/")).isEmpty();
        assertThat(store.list("ab/")).hasSize(1);
    }

    byte[] read(String key, long position, int length) throws IOException {
        ByteBuffer target = ByteBuffer.allocate(length);
        store.read(key, position, target);
        return target.array();
    }

    private static byte[] randomBytes(int length) {
        var bytes = new byte[length];
        new Random(1).nextBytes(bytes);
        return bytes;
    }
}
