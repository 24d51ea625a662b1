package io.millrace.storage.segment;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SecondChanceQueueTest {
    private static final class Item extends SecondChanceQueue.Entry {}

    private final SecondChanceQueue<Item> queue = new SecondChanceQueue<>();

    @Test
    void anEntryInUseOutlastsAnyNumberThatAreUsedOnce() {
        var busy = new Item();
        queue.add(busy);
        for (int i = 0; i < 100; i++) {
            var passing = new Item();
            queue.add(passing);
            busy.markUsed();
            assertThat(queue.evict()).isSameAs(passing);
        }
        assertThat(queue.evict()).isSameAs(busy);
    }

    @Test
    void theOldestGoesWhenAllAreInUse() {
        List<Item> items = List.of(new Item(), new Item(), new Item());
        items.forEach(queue::add);
        items.forEach(Item::markUsed);
        assertThat(queue.evict()).isSameAs(items.get(0));
        assertThat(queue.size()).isEqualTo(2);
    }
}
