package io.millrace.storage.producer;

/**
 * A producer that a partition remembers. Whatever it does not have is -1.
 *
 * @param coordinatorEpoch that of its last marker
 * @param transactionStartOffset where its open transaction starts
 */
public record ActiveProducer(
        long id,
        short epoch,
        int lastSequence,
        long lastTimestamp,
        int coordinatorEpoch,
        long transactionStartOffset) {}
