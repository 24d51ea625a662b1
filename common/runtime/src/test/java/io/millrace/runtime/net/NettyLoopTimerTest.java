package io.millrace.runtime.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.TimerWheel;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NettyLoopTimerTest {
    private final EventExecutor thread = new DefaultEventExecutor();
    private final CompletableFuture<Boolean> result = new CompletableFuture<>();
    private final NettyLoop loop = new NettyLoop(thread, result::completeExceptionally);

    @AfterEach
    void stop() {
        thread.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    @Test
    void theLoopsOfOneThreadShareAWheelThatRunsTheirTimers() {
        var other = new NettyLoop(thread, result::completeExceptionally);
        loop.execute(() -> {
            TimerWheel first = loop.timerWheel();
            new DeadlineTimer(other, () -> result.complete(other.timerWheel().equals(first))).set(50);
        });

        assertThat(result).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(true);
    }

    @Test
    void aTimerCannotBeSetFromAnotherThread() {
        assertThatIllegalStateException()
                .isThrownBy(() -> new DeadlineTimer(loop, () -> {}).set(50))
                .withMessageContaining("off its loop");
    }
}
