package io.millrace.runtime;

import io.millrace.common.Address;

/** Opens streams to other nodes. */
public interface Dialer<Q, R> {
    /** Returns at once; if the node cannot be reached, {@code replies} is closed. */
    Pipe<Q> dial(Address address, Pipe<R> replies);
}
