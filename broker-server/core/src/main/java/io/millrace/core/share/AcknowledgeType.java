package io.millrace.core.share;

/** What a member says of a record. The ordinals are Kafka's codes. */
public enum AcknowledgeType {
    /** The member found no record at the offset. */
    GAP,
    ACCEPT,
    RELEASE,
    REJECT,
    /** The lock starts anew (KIP-1222). */
    RENEW
}
