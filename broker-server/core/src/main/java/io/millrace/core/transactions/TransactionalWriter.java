package io.millrace.core.transactions;

/**
 * The producer of a transactional write.
 *
 * @param addsPartitions whether the write adds the partition (KIP-890); if not, the client must have added it first
 */
public record TransactionalWriter(String transactionalId, ProducerIdentity producer, boolean addsPartitions) {}
