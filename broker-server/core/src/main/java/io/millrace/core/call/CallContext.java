package io.millrace.core.call;

import io.millrace.common.Futures;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.ClientName;
import io.millrace.runtime.Loop;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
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

    private CallContext(CallContext call) {
        super(call);
        this.permissions = call.permissions;
        this.clientId = call.clientId;
    }

    /** Runs one step of a long call in a context of its own, whose memory is released when the step or the call ends. */
    public <T> CompletableFuture<T> inStep(Function<CallContext, CompletableFuture<T>> work) {
        if (isOver()) {
            return CompletableFuture.failedFuture(new CancellationException());
        }
        var step = new CallContext(this);
        return onLoop(whileOpen(Futures.guarded(() -> work.apply(step)).copy()))
                .whenComplete((value, failure) -> step.cancel());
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
