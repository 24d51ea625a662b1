package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** The credentials here are their own expiry times. */
class CredentialCacheTest {
    private final BlockingQueue<CompletableFuture<Long>> answers = new LinkedBlockingQueue<>();
    private final CredentialCache<Long> cache = new CredentialCache<>(
            () -> answers.remove().join(),
            expiryMs -> expiryMs,
            new RefreshWindow(0, 0, 0, 0),
            new RetryBackoff(10, 10));

    @Test
    void aValidCredentialIsServedWhileTheNextIsAwaitedOrCannotBeHad() {
        long first = System.currentTimeMillis() + 600_000;
        var second = new CompletableFuture<Long>();
        answers.addAll(List.of(CompletableFuture.completedFuture(first), second));
        assertThat(cache.valid().join()).isEqualTo(first);

        await().until(() -> cache.valid().join() == first && answers.isEmpty());
        assertThat(cache.valid()).isCompletedWithValue(first);
        answers.add(CompletableFuture.completedFuture(first + 1));
        second.completeExceptionally(new SaslUnavailableException("down"));
        await().until(() -> cache.valid().getNow(0L) == first + 1);
    }

    @Test
    void anExpiredCredentialIsReplacedBeforeItIsServedAgain() {
        var second = new CompletableFuture<Long>();
        answers.addAll(List.of(CompletableFuture.completedFuture(1L), second));
        cache.valid().join();

        await().until(() -> !cache.valid().isDone());
        CompletableFuture<Long> waiting = cache.valid();
        second.complete(2L);
        assertThat(waiting.join()).isEqualTo(2L);
    }
}
