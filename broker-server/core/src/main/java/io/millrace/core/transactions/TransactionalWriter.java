package io.millrace.core.transactions;

/**
 * Who writes inside a transaction.
 *
 * @param addsPartitions whether writing adds the partition (KIP-890); if not, the client must have added it first
 */
public record TransactionalWriter(String transactionalId, ProducerIdentity producer, boolean addsPartitions) {}
