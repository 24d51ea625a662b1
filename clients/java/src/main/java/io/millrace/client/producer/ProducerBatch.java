package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.records.BatchBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Records for one partition, and the memory that they hold. It changes only under the accumulator's lock, while open. */
final class ProducerBatch {
    final TopicPartition partition;
    final long createdNs = System.nanoTime();
    final List<RecordCompletion> completions = new ArrayList<>();

    /** Completes once every record's outcome has been reported. */
    final CompletableFuture<@Nullable Void> reported = new CompletableFuture<>();

    int reservedBytes;
    private @Nullable BatchBuilder builder;

    ProducerBatch(TopicPartition partition, BatchBuilder builder) {
        this.partition = partition;
        this.builder = builder;
    }

    BatchBuilder builder() {
        return requireNonNull(builder);
    }

    /** Drops the reference to the uncompressed records, so that they can be collected once they are encoded. */
    BatchBuilder takeBuilder() {
        BatchBuilder taken = builder();
        builder = null;
        return taken;
    }
}
