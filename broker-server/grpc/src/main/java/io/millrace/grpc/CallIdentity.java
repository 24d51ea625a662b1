package io.millrace.grpc;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.Permissions;

/** Who is making a call, and by which way it came in. */
record CallIdentity(Permissions permissions, ListenerAuthenticator authenticator, String clientId) {
    static final Context.Key<CallIdentity> KEY = Context.key("identity");

    /** It is set also for a call that needs no identity. */
    static final Context.Key<GrpcConnection> CONNECTION = Context.key("connection");

    static CallIdentity current() {
        return requireNonNull(KEY.get());
    }

    /** With a leading slash, as Kafka's tools show it. */
    String host() {
        return "/" + permissions.caller().host();
    }
}
