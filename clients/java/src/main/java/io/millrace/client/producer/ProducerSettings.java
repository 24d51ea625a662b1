package io.millrace.client.producer;

import io.millrace.client.internal.ClientProperties;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.InvalidBatchException;
import io.millrace.v1.TopicLeaders;
import java.util.List;

/**
 * A producer's properties, checked.
 *
 * @param transactionalId empty without transactions
 */
record ProducerSettings(
        Acks acks,
        boolean isIdempotent,
        Compression compression,
        int batchBytes,
        int lingerMs,
        int bufferBytes,
        int maxBlockMs,
        int maxRequestBytes,
        int maxInFlight,
        int retries,
        int deliveryTimeoutMs,
        boolean ignoresKeys,
        boolean isAdaptivePartitioning,
        String transactionalId,
        int transactionTimeoutMs) {

    /** The number of batches that a partition keeps for each producer, to detect duplicates. */
    private static final int MAX_IDEMPOTENT_IN_FLIGHT = 5;

    private static final int MIN_BUFFER_BYTES = 1024;

    static ProducerSettings of(ClientProperties settings) {
        // A stream answers every request, so acks=0 would save nothing.
        Acks acks = switch (settings.choice("acks", "all", "all", "-1", "1", "0")) {
            case "all", "-1" -> Acks.ALL;
            default -> Acks.LEADER;
        };
        int retries = settings.intFrom(0, "retries", Integer.MAX_VALUE);
        boolean mayBeIdempotent = acks == Acks.ALL && retries > 0;
        boolean isIdempotent = settings.flag("enable.idempotence", mayBeIdempotent);
        ClientProperties.require(
                mayBeIdempotent || !isIdempotent, "enable.idempotence needs acks=all, and retries above 0");
        String transactionalId = settings.text("transactional.id", "");
        ClientProperties.require(
                !settings.has("transactional.id") || !transactionalId.isEmpty(), "transactional.id cannot be empty");
        ClientProperties.require(
                transactionalId.isEmpty() || isIdempotent,
                "transactional.id needs enable.idempotence, and so acks=all and retries above 0");
        int inFlight = settings.intFrom(1, "max.in.flight.requests.per.connection", MAX_IDEMPOTENT_IN_FLIGHT);
        int lingerMs = settings.intFrom(0, "linger.ms", 5);
        int deliveryTimeoutMs = settings.intFrom(
                1, "delivery.timeout.ms", (int) Math.min(Integer.MAX_VALUE, Math.max(120_000, lingerMs + 30_000L)));
        ClientProperties.require(deliveryTimeoutMs >= lingerMs, "delivery.timeout.ms cannot be shorter than linger.ms");
        return new ProducerSettings(
                acks,
                isIdempotent,
                loaded(settings.choice("compression.type", Compression.NONE)),
                settings.intFrom(0, "batch.size", 256 << 10),
                lingerMs,
                settings.intFrom(MIN_BUFFER_BYTES, "buffer.memory", 32 << 20),
                settings.intFrom(0, "max.block.ms", 60_000),
                settings.intFrom(1, "max.request.size", 1 << 20),
                isIdempotent ? Math.min(inFlight, MAX_IDEMPOTENT_IN_FLIGHT) : inFlight,
                retries,
                deliveryTimeoutMs,
                settings.flag("partitioner.ignore.keys", false),
                settings.flag("partitioner.adaptive.partitioning.enable", true),
                transactionalId,
                settings.intFrom(1, "transaction.timeout.ms", 60_000));
    }

    boolean isTransactional() {
        return !transactionalId.isEmpty();
    }

    /** The size at which a batch for this topic is full. Compression can enlarge random bytes, so it gets a margin. */
    int batchLimit(TopicLeaders topic) {
        int allowed = Math.min(topic.getMaxMessageBytes(), maxRequestBytes);
        int margin = compression == Compression.NONE ? 0 : allowed / 8;
        return Math.min(Math.min(batchBytes, allowed - margin), bufferBytes / 4);
    }

    /** Fails the producer's construction, and not each batch, if the codec's native library cannot be loaded. */
    private static Compression loaded(Compression codec) {
        try {
            new BatchBuilder(codec).add(0, null, null, List.of()).build();
            return codec;
        } catch (InvalidBatchException e) {
            throw new IllegalArgumentException("compression.type: " + e.getMessage(), e);
        }
    }
}
