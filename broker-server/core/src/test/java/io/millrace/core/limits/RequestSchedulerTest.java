package io.millrace.core.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.runtime.Loop;
import io.millrace.runtime.TimerWheel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestSchedulerTest {
    private final Queue<Runnable> pool = new ArrayDeque<>();
    private final Queue<Runnable> timers = new ArrayDeque<>();
    private final List<String> done = new ArrayList<>();
    private long nowMs;
    private final RequestScheduler scheduler = new RequestScheduler(() -> nowMs, pool::add, 1);

    @Test
    void longWorkMovesToThePoolWhereCallersTakeTurnsAndEachKeepsItsOrder() {
        scheduler.run("a", work("brief", 10));
        scheduler.run("a", work("a1", 5000));
        assertThat(nowMs).isLessThan(100);
        scheduler.run("a", work("a2", 1));
        scheduler.run("b", work("b1", 5000));
        assertThat(done).containsExactly("brief");
        assertThat(pool).hasSize(1);

        runAll(pool);

        assertThat(done).containsExactly("brief", "a1", "b1", "a2");
        assertThat(scheduler.run("a", work("again", 10))).isDone();
    }

    @Test
    void workThatIsCancelledBeforeItsTurnNeverRuns() {
        scheduler.offload("a", work("first", 1));
        scheduler.offload("a", work("cancelled", 1)).cancel(false);
        scheduler.offload("a", work("last", 1));

        runAll(pool);

        assertThat(done).containsExactly("first", "last");
    }

    @Test
    void tasksBeyondTheShardsCreditRunLaterAndInOrder() {
        List<String> names = IntStream.range(0, 100).mapToObj(Integer::toString).toList();
        names.forEach(name ->
                scheduler.whenShardHasTime(new TimerLoop(), () -> work(name, 10).run(() -> {})));
        assertThat(done).hasSize(8);
        assertThat(scheduler.ifShardHasTime(() -> "ran")).isEmpty();

        timers.remove().run();
        assertThat(done).hasSize(9);
        runAll(timers);

        assertThat(done).isEqualTo(names);
    }

    private RequestScheduler.Work<String> work(String name, int takesMs) {
        return checkpoint -> {
            for (int i = 0; i < takesMs; i++) {
                checkpoint.run();
                nowMs++;
            }
            done.add(name);
            return name;
        };
    }

    private static void runAll(Queue<Runnable> tasks) {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    private final class TimerLoop implements Loop {
        @Override
        public long nowMs() {
            return nowMs;
        }

        @Override
        public boolean inLoop() {
            return true;
        }

        @Override
        public TimerWheel timerWheel() {
            throw new AssertionError("The code under test uses no DeadlineTimer");
        }

        @Override
        public void execute(Runnable task) {
            timers.add(task);
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            timers.add(() -> {
                nowMs += delayMs;
                task.run();
            });
            return () -> {};
        }
    }
}
