package io.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class DeadlineTimerTest {
    private static final long UNSET = Long.MIN_VALUE;

    private final ManualLoop loop = new ManualLoop(0);
    private final List<Long> expiries = new ArrayList<>();
    private final DeadlineTimer timer = new DeadlineTimer(loop, () -> expiries.add(loop.nowMs()));

    @Test
    void theLoopWakesOncePerDeadlineAndNeverForAnEmptyWheel() {
        timer.set(40_000);
        loop.advance(1_000_000);

        assertThat(expiries).containsExactly(40_000L);
        assertThat(loop.runCount()).isEqualTo(1);
        assertThat(loop.pendingCount()).isZero();
    }

    @Test
    void manyTimersOfOneTickShareOneTaskAndExpireInOrder() {
        var order = new ArrayList<Integer>();
        List<Integer> ids = IntStream.range(0, 100_000).boxed().toList();
        ids.forEach(id -> new DeadlineTimer(loop, () -> order.add(id)).set(500));
        loop.advance(504);

        assertThat(order).isEqualTo(ids);
        assertThat(loop.scheduledCount()).isEqualTo(1);
    }

    @Test
    void cancelledLongPollsShareAWakeUp() {
        for (int poll = 0; poll < 400; poll++) {
            timer.set(500);
            loop.advance(1);
            timer.cancel();
        }
        loop.advance(10_000);

        assertThat(expiries).isEmpty();
        assertThat(loop.scheduledCount()).isEqualTo(1);
    }

    @Test
    void postponingSchedulesNothingUntilTheOldDeadline() {
        for (int request = 0; request < 1000; request++) {
            timer.set(600_000);
            loop.advance(100);
        }
        assertThat(loop.scheduledCount()).isEqualTo(1);

        loop.advance(600_000);
        assertThat(expiries).containsExactly(699_900L);
    }

    @Test
    void shortDelaysAreExact() {
        timer.set(3);
        loop.advance(100);

        assertThat(expiries).containsExactly(3L);
    }

    @Test
    void checkWithinKeepsTheEarliestDeadlineAndWaitsAnHourAtMost() {
        timer.checkWithin(Long.MAX_VALUE);
        assertThat(timer.isSet()).isFalse();

        timer.checkWithin(800);
        timer.checkWithin(400);
        timer.checkWithin(1600);
        loop.advance(2000);
        timer.checkWithin(86_400_000);
        loop.advance(86_400_000);

        assertThat(expiries).containsExactly(400L, 3_602_000L);
    }

    @Test
    void theLargestDelayDoesNotOverflow() {
        loop.advance(5);
        timer.set(Long.MAX_VALUE);
        loop.advance(365 * 86_400_000L);

        assertThat(expiries).isEmpty();
    }

    @Test
    void aClosedTimerCannotBeSet() {
        timer.set(100);
        timer.close();
        timer.set(10);
        loop.advance(1000);

        assertThat(expiries).isEmpty();
    }

    @Test
    void anActionCanCancelALaterTimerOfItsOwnTick() {
        new DeadlineTimer(loop, timer::cancel).set(80);
        timer.set(80);
        loop.advance(1000);

        assertThat(expiries).isEmpty();
    }

    @Test
    void laterTicksExpireAfterAnActionHasThrown() {
        new DeadlineTimer(loop, () -> Integer.parseInt("no number")).set(80);
        timer.set(160);

        assertThatThrownBy(() -> loop.advance(100)).isInstanceOf(NumberFormatException.class);
        loop.advance(1000);
        assertThat(expiries).containsExactly(160L);
    }

    @Test
    void aGroupHoldsTheTimersThatAreSet() {
        var group = new HashSet<DeadlineTimer>();
        var early = new DeadlineTimer(loop, group, () -> {});
        var late = new DeadlineTimer(loop, group, () -> {});
        early.set(100);
        late.set(1000);
        loop.advance(500);
        assertThat(group).containsExactly(late);

        late.cancel();
        assertThat(group).isEmpty();
    }

    @Property(tries = 100, seed = "21")
    void everyTimerExpiresOnceWithinATickOfItsLastDeadline(@ForAll long seed) {
        var random = new Random(seed);
        // The origin of System.nanoTime is arbitrary, so the clock may be negative.
        var clock = new ManualLoop(random.nextInt());
        var deadlines = new long[40];
        var resumedMs = new long[] {UNSET};
        Arrays.fill(deadlines, UNSET);
        var timers = new ArrayList<DeadlineTimer>();
        for (int i = 0; i < deadlines.length; i++) {
            int id = i;
            timers.add(new DeadlineTimer(clock, () -> {
                assertThat(deadlines[id]).isNotEqualTo(UNSET);
                assertThat(clock.nowMs())
                        .isBetween(deadlines[id], Math.max(deadlines[id] + TimerWheel.TICK_MS - 1, resumedMs[0]));
                deadlines[id] = UNSET;
                if (random.nextInt(3) == 0) {
                    change(timers, deadlines, clock, random);
                }
            }));
        }
        for (int step = 0; step < 400; step++) {
            change(timers, deadlines, clock, random);
            if (random.nextInt(50) == 0) {
                clock.stall(delay(random));
                resumedMs[0] = clock.nowMs();
            }
            clock.advance(delay(random) / 16);
        }
        clock.advance(100_000_000);

        assertThat(deadlines).containsOnly(UNSET);
        assertThat(clock.pendingCount()).isZero();
    }

    private static void change(List<DeadlineTimer> timers, long[] deadlines, Loop clock, Random random) {
        int id = random.nextInt(deadlines.length);
        if (random.nextInt(4) == 0) {
            timers.get(id).cancel();
            deadlines[id] = UNSET;
        } else {
            long delayMs = delay(random);
            timers.get(id).set(delayMs);
            deadlines[id] = clock.nowMs() + delayMs;
        }
    }

    /** From nothing to twice the wheel's longest delay. */
    private static long delay(Random random) {
        return random.nextInt(1 << random.nextInt(18));
    }
}
