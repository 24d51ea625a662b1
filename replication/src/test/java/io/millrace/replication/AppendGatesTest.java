package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.replication.proto.Push;
import io.millrace.runtime.ManualLoop;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The disk's writes move the loop's clock, and a probe runs only when the test lets it. */
class AppendGatesTest {
    private static final Path SLOW = Path.of("/slow");
    private static final Path FAST = Path.of("/fast");
    private static final TopicPartition ON_SLOW = new TopicPartition("slow", 0);
    private static final TopicPartition ALSO_ON_SLOW = new TopicPartition("slow", 1);
    private static final TopicPartition ON_FAST = new TopicPartition("fast", 0);
    private static final long HELD_BYTES = 10;

    private final ManualLoop loop = new ManualLoop(0);
    private final SimulatedDisk disk = new SimulatedDisk(SLOW, FAST);
    private final Queue<Runnable> probes = new ArrayDeque<>();
    private final SlowLogDirs slowLogDirs = new SlowLogDirs(disk, (directory, kind) -> probes::add, loop);
    private final AppendGates gates =
            new AppendGates(loop, name -> Path.of("/" + name.topic()), slowLogDirs, true, 32 * HELD_BYTES);
    private final List<String> events = new ArrayList<>();
    private final HeldPushes held = new HeldPushes(gates, ON_SLOW, new HeldPushes.Owner() {
        @Override
        public void append(ByteString batches, Push latest) {
            events.add(batches.toStringUtf8() + "@" + latest.getHighWatermark());
        }

        @Override
        public void pauseFetching() {
            events.add("pause");
        }

        @Override
        public void resumeFetching() {
            events.add("resume");
        }
    });

    @Test
    void aBusyMachineDelaysNoAppend() {
        for (int i = 0; i < 50; i++) {
            gates.onAppended(ON_FAST, 40);
            assertThat(gates.mustWait(ON_FAST)).isFalse();
            finishProbe();
        }
    }

    @Test
    void afterAPauseAppendsWaitOnlyForTheProbeThoughThatIsPausedTwice() throws IOException {
        var pauses = new AtomicInteger(2);
        disk.onWrite(file -> loop.stall(pauses.getAndDecrement() > 0 ? 500 : 0));
        gates.onAppended(ON_FAST, 3000);
        finishProbe();

        assertThat(gates.mustWait(ON_FAST)).isFalse();
        assertThat(slowLogDirs.isSlow(FAST)).isFalse();
        assertThat(disk.list(FAST)).isEmpty();
    }

    @Test
    void aSlowDirectoryGetsATenthOfTheShardAndItsPartitionsTakeTurns() {
        disk.onWrite(file -> loop.stall(20));
        gates.onAppended(ON_SLOW, 100);
        appendForEver(ON_SLOW);
        appendForEver(ALSO_ON_SLOW);
        long startMs = loop.nowMs();
        while (events.size() < 20) {
            assertThat(loop.nowMs()).isLessThan(60_000);
            assertThat(gates.mustWait(ON_FAST)).isFalse();
            finishProbe();
            loop.advance(10);
        }

        assertThat(loop.nowMs() - startMs).isBetween(19_000L, 22_000L);
        assertThat(events).startsWith("slow-0", "slow-1", "slow-0", "slow-1");
        assertThat(slowLogDirs.isSlow(SLOW)).isTrue();
    }

    @Test
    void aDirectoryThatRecoversIsNoticedWithoutAnAppend() {
        disk.onWrite(file -> loop.stall(20));
        gates.onAppended(ON_SLOW, 20);
        finishProbe();
        assertThat(gates.mustWait(ON_SLOW)).isTrue();

        disk.onWrite(file -> {});
        loop.advance(1000);
        finishProbe();
        assertThat(slowLogDirs.isSlow(SLOW)).isFalse();
        assertThat(gates.mustWait(ON_SLOW)).isFalse();
    }

    @Test
    void aPauseEndsWithTheFirstFastProbe() {
        disk.onWrite(file -> loop.stall(20));
        gates.onAppended(ON_SLOW, 1000);
        finishProbe();
        assertThat(gates.mustWait(ON_SLOW)).isTrue();

        disk.onWrite(file -> {});
        loop.advance(200);
        finishProbe();
        assertThat(gates.mustWait(ON_SLOW)).isFalse();
    }

    @Test
    void aBrokersOnlyDirectoryIsReportedButNeverPaced() {
        var alone = new AppendGates(loop, name -> SLOW, slowLogDirs, false, 0);
        disk.onWrite(file -> loop.stall(20));
        alone.onAppended(ON_SLOW, 1000);
        finishProbe();

        assertThat(slowLogDirs.isSlow(SLOW)).isTrue();
        assertThat(alone.mustWait(ON_SLOW)).isFalse();
    }

    @Test
    void aProbeThatHangsHoldsAppendsForTenSecondsAtMost() {
        gates.onAppended(ON_SLOW, 100);
        gates.awaitTurn(ON_SLOW, () -> events.add("turn"));
        loop.advance(9900);
        assertThat(events).isEmpty();
        loop.advance(300);
        assertThat(events).containsExactly("turn");
    }

    @Test
    void aFollowersBatchesAreCopiedAndJoinedInOrder() {
        held.add(push("a", 1));
        gates.onAppended(ON_SLOW, 100);
        byte[] reused = {'b'};
        held.add(Push.newBuilder()
                .setBatches(UnsafeByteOperations.unsafeWrap(reused))
                .build());
        reused[0] = 'x';
        held.add(push("c", 2));
        held.add(push("", 3));
        finishProbe();
        held.add(push("d", 4));

        assertThat(events).containsExactly("a@1", "bc@3", "d@4");
    }

    @Test
    void beyondItsMemoryAFollowerFetchesTheRestAgain() {
        gates.onAppended(ON_SLOW, 100);
        held.add(push("123456", 1));
        held.add(push("789012", 2));
        finishProbe();

        assertThat(events).containsExactly("pause", "123456@2", "resume");
        assertThat(gates.tryReserve((int) HELD_BYTES)).isTrue();
    }

    @Test
    void aFollowerThatHasEndedNeitherAppendsNorFetches() {
        gates.onAppended(ON_SLOW, 100);
        held.add(push("123456", 1));
        held.add(push("789012", 2));
        held.close();
        finishProbe();

        assertThat(events).containsExactly("pause");
        assertThat(gates.tryReserve((int) HELD_BYTES)).isTrue();
    }

    private static Push push(String batches, long highWatermark) {
        return Push.newBuilder()
                .setBatches(ByteString.copyFromUtf8(batches))
                .setHighWatermark(highWatermark)
                .build();
    }

    private void appendForEver(TopicPartition name) {
        gates.awaitTurn(name, () -> {
            events.add(name.toString());
            loop.stall(100);
            gates.onAppended(name, 100);
            appendForEver(name);
        });
    }

    private void finishProbe() {
        while (!probes.isEmpty()) {
            probes.remove().run();
        }
        loop.advance(0);
    }
}
