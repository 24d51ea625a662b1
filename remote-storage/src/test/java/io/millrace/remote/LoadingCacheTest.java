package io.millrace.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoadingCacheTest {
    private final List<String> released = new ArrayList<>();
    private long nowMs;
    private final LoadingCache<String, String> cache =
            new LoadingCache<>(40, 20, () -> nowMs, value -> value, released::add);

    @Test
    void aValueIsNotEvictedBeforeItsFirstUse() throws IOException {
        List.of("a", "b", "c", "d").forEach(this::load);

        assertThat(cache.load("e", 10, false, () -> {})).isNull();
        assertThat(cache.get("b")).isEqualTo("b");
        load("e");

        assertThat(released).containsExactly("b");
        assertThat(cache.sizeBytes()).isEqualTo(40);
    }

    @Test
    void finishedValuesHaveABoundOfTheirOwnAndGoFirst() throws IOException {
        for (String key : List.of("partly read", "a", "b", "c")) {
            load(key);
            cache.get(key);
        }

        List.of("a", "b", "c").forEach(cache::markFinished);
        assertThat(released).containsExactly("a");
        assertThat(cache.get("b")).isEqualTo("b");
        List.of("d", "e").forEach(this::load);

        assertThat(released).containsExactly("a", "c");
    }

    @Test
    void aFailureIsRepeatedForAMomentAndIdleValuesAreReleased() throws IOException {
        load("a");
        var failure = new IOException("no answer");
        cache.load("b", 10, false, () -> cache.complete("b", null, failure));
        assertThatThrownBy(() -> cache.get("b")).isSameAs(failure);

        nowMs += 10_000;

        assertThat(cache.get("b")).isNull();
        assertThat(released).containsExactly("a");
        assertThat(cache.sizeBytes()).isZero();
    }

    private void load(String key) {
        assertThat(cache.load(key, 10, false, () -> cache.complete(key, key, null)))
                .isDone();
    }
}
