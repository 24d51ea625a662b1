package io.millrace.core.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClientMemoryTest {
    private static final int MIB = 1 << 20;

    private final AtomicLong nowMs = new AtomicLong();
    private final ClientMemory memory = new ClientMemory(8 * MIB, 16 * MIB);
    private final List<String> evicted = new CopyOnWriteArrayList<>();

    @Test
    void longHoldersAreEvictedBeforeALargerNewHolder() {
        open("idle").hold(100 << 10);
        nowMs.set(3_600_000);
        IntStream.range(0, 14).forEach(i -> open("silent").hold(MIB));
        nowMs.addAndGet(1000);

        open("newcomer").hold(4 * MIB);

        assertThat(evicted).containsExactly("silent", "silent");
    }

    @Test
    void bytesAddedByALongIdleClientDoNotInheritItsAge() {
        ClientMemory.Account idle = open("idle");
        idle.hold(20 << 10);
        nowMs.set(9000);
        IntStream.range(0, 14).forEach(i -> open("silent").hold(MIB));
        nowMs.addAndGet(1000);

        assertThat(idle.tryHold(MIB)).isTrue();
        idle.hold(4 * MIB);

        assertThat(evicted).containsOnly("silent");
    }

    @Test
    void fetchesWaitForMemoryAndOneThatHasBegunCanFinish() {
        List<ClientMemory.Charge> charges =
                Stream.generate(() -> open("reader").newCharge()).limit(14).toList();
        var granted = charges.stream().map(charge -> charge.reserve(MIB)).toList();
        assertThat(granted).filteredOn(CompletableFuture::isDone).hasSize(10);
        assertThat(charges.get(0).reserve(2 * MIB)).isCompletedWithValue(true);
        assertThat(open("small").newCharge().reserve(1000)).isCompletedWithValue(true);
        assertThat(open("huge").newCharge().reserve(17 * MIB)).isCompletedWithValue(false);

        charges.get(11).close();
        charges.subList(0, 3).forEach(ClientMemory.Charge::close);

        assertThat(granted.get(11)).isCompletedWithValue(false);
        assertThat(List.of(10, 12, 13)).allMatch(index -> granted.get(index).getNow(false));
        assertThat(evicted).isEmpty();
        charges.forEach(ClientMemory.Charge::close);
        assertThat(memory.heldBytes()).isZero();
    }

    @Test
    void aResponseTakesTheMemoryThatWasReservedForIt() {
        ClientMemory.Account reader = open("reader");
        ClientMemory.Charge records = reader.newWorkCharge();
        assertThat(records.reserve(10 * MIB)).isCompletedWithValue(true);

        records.releaseForResponse();

        assertThat(reader.newCharge().trySet(10 * MIB)).isTrue();
        assertThat(evicted).isEmpty();
    }

    @Test
    void aStalledClientIsEvictedForOneThatWaits() {
        var stalled = new AtomicReference<ClientMemory.Account>();
        stalled.set(
                memory.open(Runnable::run, nowMs::get, reason -> stalled.get().hold(0)));
        stalled.get().hold(5 * MIB);
        open("writer").newWorkCharge().set(6 * MIB);
        var granted = open("reader").newCharge().reserve(MIB);
        assertThat(granted).isNotDone();

        nowMs.set(2000);

        await().until(() -> granted.getNow(false));
        assertThat(memory.evictions()).isEqualTo(1);
        assertThat(evicted).isEmpty();
    }

    private ClientMemory.Account open(String name) {
        return memory.open(Runnable::run, nowMs::get, reason -> evicted.add(name));
    }
}
