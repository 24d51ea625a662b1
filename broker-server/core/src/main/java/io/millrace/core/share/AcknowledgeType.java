package io.millrace.core.share;

import java.util.List;

/** What a member says of a record. */
public enum AcknowledgeType {
    /** The member found no record at the offset. */
    GAP,
    ACCEPT,
    RELEASE,
    REJECT,
    /** The lock starts anew (KIP-1222). */
    RENEW;

    /** A type's index is its code in Kafka's protocol, and between brokers. */
    public static List<AcknowledgeType> byCode() {
        return List.of(GAP, ACCEPT, RELEASE, REJECT, RENEW);
    }
}
