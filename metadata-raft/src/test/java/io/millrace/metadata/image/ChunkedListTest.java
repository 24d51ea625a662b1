package io.millrace.metadata.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ChunkedListTest {
    @Property(tries = 50, seed = "1")
    void everyVersionKeepsWhatItHeld(@ForAll long seed) {
        var random = new Random(seed);
        var versions = new ArrayList<>(List.of(ChunkedList.<Integer>copyOf(List.of())));
        var models = new ArrayList<List<Integer>>(List.of(List.of()));
        for (int step = 0; step < 600; step++) {
            var model = new ArrayList<>(models.get(step));
            int index = random.nextBoolean() ? model.size() : random.nextInt(model.size() + 1);
            if (index == model.size()) {
                model.add(step);
            } else {
                model.set(index, step);
            }
            models.add(model);
            versions.add(versions.get(step).with(index, step));
        }

        assertThat(versions).isEqualTo(models);
    }

    @Example
    void anElementCannotBeSetBeyondTheEnd() {
        ChunkedList<String> list = ChunkedList.copyOf(List.of("a"));

        assertThatThrownBy(() -> list.with(2, "c")).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> list.get(1)).isInstanceOf(IndexOutOfBoundsException.class);
    }
}
