package io.millrace.core.stats;

import io.millrace.common.Text;

/** A principal and a client id, which together name a client in the metrics. */
public record ClientName(String principal, String clientId) {
    /** Stands for the clients that are not tracked by name. No principal lacks a type, so no client has this name. */
    public static final ClientName OTHER = new ClientName("other", "");
    /** Stands for the clients whose places busier ones have taken. */
    public static final ClientName EVICTED = new ClientName("evicted", "");

    /** Bounded in length, and without control characters. */
    ClientName printable() {
        return new ClientName(Text.printable(principal), Text.printable(clientId));
    }
}
