package io.millrace.core.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class CachedMeasurementTest {
    private final List<CompletableFuture<Outcome<String>>> measurements = new CopyOnWriteArrayList<>();
    private final CachedMeasurement<String> cachedMeasurement = new CachedMeasurement<>(() -> {
        var measurement = new CompletableFuture<Outcome<String>>();
        measurements.add(measurement);
        return measurement;
    });

    @Test
    void thoseWhoAskTogetherShareOneMeasurement() {
        var answers = List.of(cachedMeasurement.get(), cachedMeasurement.get());
        assertThat(measurements).hasSize(1);
        measurements.get(0).complete(Outcome.ok("first"));
        assertThat(answers).allMatch(answer -> answer.join().value().equals("first"));
    }

    @Test
    void whileAMeasurementHangsTheLastOneIsGiven() {
        cachedMeasurement.get();
        measurements.get(0).complete(Outcome.ok("first"));
        await().until(() -> cachedMeasurement.get().join().value().equals("first") && measurements.size() == 2);
        assertThat(cachedMeasurement.get().join().value()).isEqualTo("first");
        assertThat(measurements).hasSize(2);

        measurements.get(1).complete(Outcome.ok("second"));
        assertThat(cachedMeasurement.get().join().value()).isEqualTo("second");
    }

    @Test
    void aPageIsNotGivenAnOldMeasurementAsThePresent() {
        cachedMeasurement.get();
        measurements.get(0).complete(Outcome.ok("first"));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !cachedMeasurement.getCurrent().join().isOk());
        assertThat(cachedMeasurement.get().join().value()).isEqualTo("first");
    }

    @Test
    void aMeasurementThatFailsIsTakenAgain() {
        var answer = cachedMeasurement.get();
        measurements.get(0).completeExceptionally(new IllegalStateException());
        assertThat(answer).isCompletedExceptionally();
        cachedMeasurement.get();
        assertThat(measurements).hasSize(2);
    }
}
