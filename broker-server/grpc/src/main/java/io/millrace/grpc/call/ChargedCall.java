package io.millrace.grpc.call;

import com.google.protobuf.MessageLite;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.v1.RecordServiceGrpc;
import java.util.Set;

/** Charges a connection for a call: for being open, for its one request, and for replies until the socket takes them. */
final class ChargedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
    private static final int BYTES_PER_CALL = ClientMemory.HEAP_WEIGHT * (4 << 10);

    /** About what the transport holds for a waiting message, besides its bytes. */
    private static final int BYTES_PER_MESSAGE = 256;

    /** A stream has room for more until so much is unsent. */
    private static final int READY_BYTES = 64 << 10;

    private static final Set<String> WRITES = Set.of(
            RecordServiceGrpc.getProduceMethod().getFullMethodName(),
            PeerServiceGrpc.getAppendMethod().getFullMethodName());

    private final GrpcConnection connection;
    private final ClientMemory.Charge request;
    private final ClientMemory.Charge unparsed;
    private final ClientMemory.Charge responses;
    private Runnable onClosed = () -> {};
    private long requestBytes;
    private long unsentBytes;
    private boolean isOver;

    ChargedCall(ServerCall<Q, R> call, GrpcConnection connection) {
        super(call);
        this.connection = connection;
        request = WRITES.contains(call.getMethodDescriptor().getFullMethodName())
                ? connection.account().newWorkCharge()
                : connection.account().newCharge();
        unparsed = connection.account().newWorkCharge();
        responses = connection.account().newCharge();
        holdRequest(BYTES_PER_CALL);
        // gRPC then calls onReady when everything is sent, which is its only report of unsent bytes.
        call.setOnReadyThreshold(1);
    }

    static StatusRuntimeException noRoomFor(String what, long bytes) {
        return Statuses.of(RefusedException.noRoomFor(what, bytes));
    }

    /** A stream of requests is charged by its service, which knows how long it keeps each. */
    boolean tryCharge(long bytes) {
        return !getMethodDescriptor().getType().clientSendsOneMessage() || holdRequest(BYTES_PER_CALL + bytes);
    }

    /** Runs the task when the broker ends the call, which may be long before the client reads that. */
    void whenClosed(Runnable task) {
        onClosed = task;
    }

    /** For a request that waits until the shard has time to parse it. */
    void holdUnparsed(long bytes) {
        unparsed.set(bytes);
    }

    @Override
    public boolean isReady() {
        return !isOver && unsentBytes < READY_BYTES;
    }

    @Override
    public void sendMessage(R response) {
        long bytes = BYTES_PER_MESSAGE + (long) ((MessageLite) response).getSerializedSize();
        if (!responses.trySet(unsentBytes + bytes)) {
            throw noRoomFor("The reply", bytes);
        }
        unsentBytes += bytes;
        super.sendMessage(response);
    }

    @Override
    public void close(Status status, Metadata trailers) {
        holdRequest(Math.min(requestBytes, BYTES_PER_CALL));
        isOver = true;
        super.close(status, trailers);
        onClosed.run();
    }

    Listener<Q> listeningWith(Listener<Q> listener) {
        return new SimpleForwardingServerCallListener<>(listener) {
            @Override
            public void onReady() {
                boolean wasFull = unsentBytes >= READY_BYTES;
                boolean isFirst = unsentBytes == 0;
                if (ChargedCall.this.delegate().isReady()) {
                    unsentBytes = 0;
                    responses.set(0);
                }
                if (isFirst || (wasFull && isReady())) {
                    super.onReady();
                }
            }

            @Override
            public void onComplete() {
                release();
                super.onComplete();
            }

            @Override
            public void onCancel() {
                release();
                super.onCancel();
            }
        };
    }

    private boolean holdRequest(long bytes) {
        connection.addRequestBytes(bytes - requestBytes);
        requestBytes = bytes;
        return request.trySet(bytes);
    }

    private void release() {
        holdRequest(0);
        isOver = true;
        request.close();
        unparsed.close();
        responses.close();
    }
}
