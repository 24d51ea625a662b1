package io.millrace.grpc;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.millrace.core.security.Gate;
import io.millrace.core.security.Rights;

/** Who is making a call, and by which way it came in. */
record Identity(Rights rights, Gate gate, String clientId) {
    static final Context.Key<Identity> KEY = Context.key("identity");

    /** It is set also for a call that needs no identity. */
    static final Context.Key<GrpcConnection> CONNECTION = Context.key("connection");

    static Identity current() {
        return requireNonNull(KEY.get());
    }

    /** With a leading slash, as Kafka's tools show it. */
    String host() {
        return "/" + rights.caller().host();
    }
}
