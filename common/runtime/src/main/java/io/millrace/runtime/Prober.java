package io.millrace.runtime;

import io.millrace.common.Address;
import java.util.concurrent.CompletableFuture;

/** Tells a dead process from an unresponsive one: the host of a dead process refuses connections to its port. */
public interface Prober {
    /** Completes within a bounded time, with true only if a connection was refused. */
    CompletableFuture<Boolean> isRefused(Address address);
}
