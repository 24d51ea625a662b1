package io.millrace.core.call;

import io.millrace.core.limits.ClientMemory;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.ClientName;
import io.millrace.runtime.Loop;
import org.jspecify.annotations.Nullable;

/** A client's call: its scope, and who makes it. */
public final class CallContext extends CallScope {
    private final Permissions permissions;
    private final String clientId;

    /** @param deadline null if the client has set none */
    public CallContext(
            Loop loop,
            ClientMemory.Account account,
            @Nullable Deadline deadline,
            Ending ending,
            Permissions permissions,
            String clientId) {
        super(loop, account, deadline, ending);
        this.permissions = permissions;
        this.clientId = clientId;
    }

    public Permissions permissions() {
        return permissions;
    }

    public ClientName clientName() {
        return new ClientName(permissions.caller().principal(), clientId);
    }

    public String clientId() {
        return clientId;
    }
}
