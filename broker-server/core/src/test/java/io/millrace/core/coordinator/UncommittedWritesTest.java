package io.millrace.core.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class UncommittedWritesTest {
    private final UncommittedWrites writes = new UncommittedWrites();
    private final List<String> events = new ArrayList<>();

    @Test
    void aResponseWaitsOnlyForTheLastWriteOfItsOwner() {
        writes.add("a", 1, 0);
        writes.add("b", 2, 0);
        writes.add("a", 3, 0);
        List.of("a", "b", "c").forEach(this::await);

        writes.commitUpTo(2);
        assertThat(events).containsExactly("c", "b");
        writes.commitUpTo(3);
        assertThat(events).containsExactly("c", "b", "a");
    }

    @Test
    void everyOwnerWaitsForWhatTheLastLeaderLeftUncommitted() {
        writes.addLoaded(5, 0);
        await("a");

        assertThat(events).isEmpty();
        writes.commitUpTo(5);
        assertThat(events).containsExactly("a");
    }

    @Test
    void anOverdueWriteFailsItsResponsesButKeepsTasksWithoutATimeout() {
        writes.add("a", 1, 100);
        await("a");
        writes.await("a", () -> events.add("markers"), null);

        writes.expireUpTo(100);
        await("a");
        writes.commitUpTo(1);

        assertThat(events).containsExactly("a overdue", "a overdue", "markers");
    }

    private void await(String owner) {
        writes.await(owner, () -> events.add(owner), () -> events.add(owner + " overdue"));
    }
}
