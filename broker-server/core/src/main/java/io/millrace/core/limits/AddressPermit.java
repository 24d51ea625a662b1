package io.millrace.core.limits;

import io.netty.util.AttributeKey;

/**
 * A connection's standing under the limits on its IP address. A broker has more connections to another than Kafka's
 * would, so those are exempt; but only a connection's first gRPC call shows that it is a broker's.
 */
public interface AddressPermit {
    /** The attribute of each channel that a listener accepts. */
    AttributeKey<AddressPermit> KEY = AttributeKey.valueOf("millrace.address-permit");

    /** Whether the connection exceeds a limit, and is open only in case it turns out to be a broker's. */
    boolean isProvisional();

    /** The connection is a broker's: it stays open, and stops counting towards its address's limit. */
    void exempt();

    /** Closes a provisional connection. */
    void refuse();
}
