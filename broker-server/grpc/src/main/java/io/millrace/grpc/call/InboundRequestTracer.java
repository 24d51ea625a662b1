package io.millrace.grpc.call;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.millrace.core.limits.ClientMemory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Charges a call for the part of a request that has arrived, which gRPC holds until the rest follows. */
public final class InboundRequestTracer extends ServerStreamTracer {
    private static final Context.Key<InboundRequestTracer> CURRENT = Context.key("arriving-request");

    private final ClientMemory memory;
    private final GrpcCalls calls;
    private @Nullable Consumer<String> evict;
    private ClientMemory.@Nullable Account account;
    private ClientMemory.@Nullable Charge start;
    private long bytes;
    private boolean isClosed;

    private InboundRequestTracer(ClientMemory memory, GrpcCalls calls) {
        this.memory = memory;
        this.calls = calls;
    }

    public static ServerStreamTracer.Factory factory(ClientMemory memory, GrpcCalls calls) {
        return new ServerStreamTracer.Factory() {
            @Override
            public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
                return new InboundRequestTracer(memory, calls);
            }
        };
    }

    /** Says how the call that is starting on this thread can be ended. Until then it is charged nothing. */
    static void onEviction(Consumer<String> evict) {
        InboundRequestTracer request = requireNonNull(CURRENT.get());
        request.evict = evict;
        request.start = request.isClosed
                ? null
                : requireNonNull(CallIdentity.CONNECTION.get()).account().newCharge();
    }

    @Override
    public Context filterContext(Context context) {
        return context.withValue(CURRENT, this);
    }

    @Override
    public void inboundWireSize(long more) {
        bytes += more;
        Consumer<String> action = evict;
        if (account == null && action != null && bytes > ClientMemory.SMALL_BYTES && !isClosed) {
            account = memory.open(calls.currentShard(), action);
        }
        declare();
    }

    @Override
    public void inboundMessageRead(int number, long wireSize, long uncompressedSize) {
        bytes = 0;
        declare();
    }

    @Override
    public void streamClosed(Status status) {
        isClosed = true;
        if (start != null) {
            start.close();
        }
        if (account != null) {
            account.hold(0);
            account.close();
            account = null;
        }
    }

    private void declare() {
        // The part that its own account does not count is its connection's.
        if (start != null) {
            start.set(Math.min(bytes, ClientMemory.SMALL_BYTES));
        }
        if (account != null) {
            account.hold(bytes);
        }
    }
}
