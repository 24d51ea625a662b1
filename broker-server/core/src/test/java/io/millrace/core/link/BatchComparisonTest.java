package io.millrace.core.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.link.proto.LogComparison;
import io.millrace.records.BatchBuilder;
import io.millrace.records.CompactedBatches;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BatchComparisonTest {
    @Test
    void equalBatchesAreCounted() {
        LogComparison result = compare(false, batch(1, "a", "b"), batch(1, "a", "b"));

        assertThat(result)
                .isEqualTo(LogComparison.newBuilder()
                        .setCopiedOffset(2)
                        .setNextOffset(2)
                        .setEqualRecords(2)
                        .build());
    }

    @Test
    void anotherValueOrEpochOrAMissingBatchIsADifference() {
        assertThat(compare(false, batch(1, "a", "b"), batch(1, "a", "c")).getProblem())
                .contains("has another checksum");
        assertThat(compare(true, batch(1, "a", "b"), batch(1, "a", "c")).getProblem())
                .contains("has another checksum");
        assertThat(compare(false, batch(1, "a", "b"), batch(2, "a", "b")).getProblem())
                .contains("has leader epoch 1 here, and 2");
        assertThat(compare(false, CompactedBatches.gap(0, 2, 1, 0), batch(1, "a", "b"))
                        .getProblem())
                .contains("is missing here");
    }

    @Test
    void inACompactedTopicTheRecordsThatBothSidesHaveAreCompared() {
        RecordBatch compacted = CompactedBatches.filter(batch(1, "a", "b"), record -> record.offset() == 1);

        LogComparison result = compare(true, compacted, batch(1, "a", "b"));

        assertThat(List.of(result.getEqualRecords(), result.getCompactedRecords(), result.getNextOffset()))
                .containsExactly(1L, 1L, 2L);
        assertThat(compare(true, compacted, batch(1, "a", "c")).getProblem()).contains("has another record");
    }

    private static LogComparison compare(boolean isCompacted, RecordBatch own, RecordBatch source) {
        var result = LogComparison.newBuilder().setCopiedOffset(2);
        new BatchComparison(isCompacted, result).compare(own.bytes(), source.bytes());
        return result.build();
    }

    private static RecordBatch batch(int epoch, String... values) {
        var builder = new BatchBuilder(Compression.NONE);
        Stream.of(values).forEach(value -> builder.add(1, new byte[] {1}, value.getBytes(UTF_8), List.of()));
        RecordBatch batch = builder.build();
        batch.stamp(0, epoch);
        return batch;
    }
}
