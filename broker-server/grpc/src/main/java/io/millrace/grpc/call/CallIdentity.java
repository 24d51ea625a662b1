package io.millrace.grpc.call;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.Permissions;

/** Who is making a call, and by which way it came in. */
public record CallIdentity(Permissions permissions, ListenerAuthenticator authenticator, String clientId) {
    public static final Context.Key<CallIdentity> KEY = Context.key("identity");

    /** It is set also for a call that needs no identity. */
    public static final Context.Key<GrpcConnection> CONNECTION = Context.key("connection");

    public static CallIdentity current() {
        return requireNonNull(KEY.get());
    }
}
