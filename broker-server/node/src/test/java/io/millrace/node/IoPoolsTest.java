package io.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.storage.io.IoKind;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class IoPoolsTest {
    private static final Path FIRST = Path.of("/first");
    private static final Path SECOND = Path.of("/second");

    private final IoPools pools = new IoPools(2, 1);
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @AfterEach
    void stop() {
        released.complete(null);
        pools.shutdown();
    }

    @Test
    void aFlushWaitsForNeitherReadsNorCompactionNorAnotherDirectory() {
        block(pools.of(FIRST, IoKind.READ), 5);
        block(pools.of(FIRST, IoKind.BACKGROUND), 5);
        block(pools.of(SECOND, IoKind.FLUSH), 5);
        block(pools.general(), 5);

        assertThat(CompletableFuture.supplyAsync(pools::queuedTasks, pools.of(FIRST, IoKind.FLUSH)))
                .succeedsWithin(Duration.ofSeconds(20))
                .isEqualTo(4 * 3);
    }

    @Test
    void raisingALimitStartsWhatWaits() {
        block(pools.of(FIRST, IoKind.READ), 5);
        block(pools.of(FIRST, IoKind.BACKGROUND), 5);

        pools.resize(3, 1);
        assertThat(pools.queuedTasks()).isEqualTo(2 + 2);
        pools.resize(3, 5);
        assertThat(pools.queuedTasks()).isEqualTo(2);

        released.complete(null);
        assertThat(CompletableFuture.supplyAsync(pools::queuedTasks, pools.of(FIRST, IoKind.READ)))
                .succeedsWithin(Duration.ofSeconds(20))
                .isEqualTo(0);
    }

    private void block(Executor pool, int tasks) {
        for (int i = 0; i < tasks; i++) {
            pool.execute(released::join);
        }
    }
}
