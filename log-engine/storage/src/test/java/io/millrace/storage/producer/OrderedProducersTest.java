package io.millrace.storage.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class OrderedProducersTest {
    @Property(tries = 20, seed = "21")
    void keepsTheOrderOfALinkedHashMapWhileItGrowsAndShrinks(@ForAll long seed) {
        var random = new Random(seed);
        var producers = new OrderedProducers();
        var expected = new LinkedHashMap<Long, ProducerStateEntry>();
        for (int step = 0; step < 4000; step++) {
            boolean isGrowing = step / 1000 % 2 == 0;
            long id = random.nextInt(100);
            ProducerStateEntry entry = expected.remove(id);
            assertThat(producers.get(id)).isSameAs(entry);
            if (entry == null && isGrowing) {
                entry = new ProducerStateEntry(id);
                producers.addLast(entry);
                expected.put(id, entry);
            } else if (entry != null && random.nextBoolean()) {
                producers.moveToEnd(entry);
                expected.put(id, entry);
            } else if (entry != null) {
                producers.remove(entry);
            }
            assertThat(producers.stream().toList()).isEqualTo(List.copyOf(expected.values()));
        }
        assertThat(producers.size()).isEqualTo(expected.size());
    }
}
