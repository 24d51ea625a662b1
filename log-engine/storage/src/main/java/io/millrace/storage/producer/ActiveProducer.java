package io.millrace.storage.producer;

/**
 * A producer's state in a partition, as DescribeProducers shows it (KIP-664). Absent values are -1.
 *
 * @param coordinatorEpoch of the producer's last marker
 * @param transactionStartOffset the first offset of the producer's open transaction
 */
public record ActiveProducer(
        long id,
        short epoch,
        int lastSequence,
        long lastTimestamp,
        int coordinatorEpoch,
        long transactionStartOffset) {}
