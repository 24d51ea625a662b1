package io.millrace.cli.console;

import io.millrace.client.producer.ProducerBuilder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that stand for producer properties. A flag overrides its property. */
final class ProducerOptions {
    @Option(
            names = "--compression-codec",
            arity = "0..1",
            fallbackValue = "gzip",
            paramLabel = "CODEC",
            description = "none, gzip, snappy, lz4 or zstd; alone, it means gzip.")
    private @Nullable String codec;

    @Option(names = "--request-required-acks", paramLabel = "ACKS", description = "acks: all (the default) or 1.")
    private @Nullable String acks;

    @Option(names = "--batch-size", paramLabel = "BYTES", description = "batch.size: when a batch is full.")
    private @Nullable Integer batchBytes;

    @Option(names = "--max-partition-memory-bytes", hidden = true)
    private @Nullable Integer partitionBytes;

    @Option(names = "--timeout", paramLabel = "MS", description = "linger.ms: how long a batch waits for more.")
    private @Nullable Long lingerMs;

    @Option(names = "--max-memory-bytes", paramLabel = "BYTES", description = "buffer.memory: for unsent records.")
    private @Nullable Long bufferBytes;

    @Option(names = "--max-block-ms", paramLabel = "MS", description = "max.block.ms: how long a line waits for it.")
    private @Nullable Long maxBlockMs;

    @Option(names = "--message-send-max-retries", paramLabel = "N", description = "retries: unlimited by default.")
    private @Nullable Integer retries;

    @Option(names = "--retry-backoff-ms", paramLabel = "MS", description = "retry.backoff.ms: the pause before one.")
    private @Nullable Long retryBackoffMs;

    @Option(names = "--request-timeout-ms", paramLabel = "MS", description = "request.timeout.ms: for one attempt.")
    private @Nullable Integer requestTimeoutMs;

    /** Ignored: brokers push metadata changes, and gRPC sizes its own window. */
    @Option(
            names = {"--metadata-expiry-ms", "--socket-buffer-size"},
            hidden = true)
    List<Long> ignored = new ArrayList<>();

    void applyTo(ProducerBuilder<?, ?> builder) {
        set(builder, "compression.type", codec);
        set(builder, "acks", acks);
        set(builder, "batch.size", partitionBytes == null ? batchBytes : partitionBytes);
        set(builder, "linger.ms", lingerMs);
        set(builder, "buffer.memory", bufferBytes);
        set(builder, "max.block.ms", maxBlockMs);
        set(builder, "retries", retries);
        set(builder, "retry.backoff.ms", retryBackoffMs);
        set(builder, "request.timeout.ms", requestTimeoutMs);
    }

    private static void set(ProducerBuilder<?, ?> builder, String property, @Nullable Object value) {
        if (value != null) {
            builder.property(property, value);
        }
    }
}
