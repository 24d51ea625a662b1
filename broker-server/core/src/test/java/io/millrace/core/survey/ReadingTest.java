package io.millrace.core.survey;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.metadata.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ReadingTest {
    private final List<CompletableFuture<Outcome<String>>> measurements = new CopyOnWriteArrayList<>();
    private final Reading<String> reading = new Reading<>(() -> {
        var measurement = new CompletableFuture<Outcome<String>>();
        measurements.add(measurement);
        return measurement;
    });

    @Test
    void thoseWhoAskTogetherShareOneMeasurement() {
        var answers = List.of(reading.get(), reading.get());
        assertThat(measurements).hasSize(1);
        measurements.get(0).complete(Outcome.ok("first"));
        assertThat(answers).allMatch(answer -> answer.join().value().equals("first"));
    }

    @Test
    void whileAMeasurementHangsTheLastOneIsGiven() {
        reading.get();
        measurements.get(0).complete(Outcome.ok("first"));
        await().until(() -> reading.get().join().value().equals("first") && measurements.size() == 2);
        assertThat(reading.get().join().value()).isEqualTo("first");
        assertThat(measurements).hasSize(2);

        measurements.get(1).complete(Outcome.ok("second"));
        assertThat(reading.get().join().value()).isEqualTo("second");
    }

    @Test
    void aPageIsNotGivenAnOldMeasurementAsThePresent() {
        reading.get();
        measurements.get(0).complete(Outcome.ok("first"));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !reading.getCurrent().join().isOk());
        assertThat(reading.get().join().value()).isEqualTo("first");
    }

    @Test
    void aMeasurementThatFailsIsTakenAgain() {
        var answer = reading.get();
        measurements.get(0).completeExceptionally(new IllegalStateException());
        assertThat(answer).isCompletedExceptionally();
        reading.get();
        assertThat(measurements).hasSize(2);
    }
}
