package io.millrace.core.coordinator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CoordinatorRegistryTest {
    private static final long QUARTER_OF_HEAP = Runtime.getRuntime().maxMemory() / 4;

    private final CoordinatorRegistry registry = new CoordinatorRegistry();

    @Test
    void reportsTopicsAndMemoryInOrderOfTopicName() {
        registry.register(coordinator(InternalTopic.TRANSACTIONS, 10));
        registry.register(coordinator(InternalTopic.GROUPS, 20));

        assertThat(registry.topics())
                .extracting(InternalTopic::name)
                .containsExactly(InternalTopic.GROUPS, InternalTopic.TRANSACTIONS);
        assertThat(registry.memory()).extracting(CoordinatorMemory::limitBytes).containsExactly(20L, 10L);
    }

    @Test
    void refusesATopicThatIsTakenOrThatClientsCouldWriteTo() {
        registry.register(coordinator(InternalTopic.GROUPS, 1));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> registry.register(coordinator(InternalTopic.GROUPS, 1)))
                .withMessageContaining("already");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> registry.register(coordinator("orders", 1)))
                .withMessageContaining("Clients could write");
    }

    @Test
    void refusesCoordinatorsThatTogetherCouldFillTheHeap() {
        registry.register(coordinator(InternalTopic.GROUPS, QUARTER_OF_HEAP));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> registry.register(coordinator(InternalTopic.TRANSACTIONS, QUARTER_OF_HEAP + 4)))
                .withMessageContaining("heap");
    }

    /** It is never given an image, so it needs no broker and makes no state. */
    private static Coordinator coordinator(String topic, long capacityBytes) {
        var runtime = new CoordinatorRuntime<CoordinatorState>(
                new InternalTopic(topic, 1, Optional.empty(), Map.of()),
                null,
                new CoordinatorMemory(topic, topic, capacityBytes),
                null);
        return () -> runtime;
    }
}
