package io.millrace.client.consumer;

/** What a consumer sees of transactions. */
public enum IsolationLevel {
    /** Every record, even of transactions that are open or were aborted. */
    READ_UNCOMMITTED,
    /** No aborted record, and nothing from the oldest open transaction on. */
    READ_COMMITTED
}
