package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.SingleRequest;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One FetchBatches call. It receives one response ahead of the polling thread, and flow control holds back the rest. */
final class ConsumerFetchStream extends ClientCall.Listener<FetchBatchesResponse> {
    private static final MethodDescriptor<FetchBatchesRequest, FetchBatchesResponse> METHOD =
            RecordServiceGrpc.getFetchBatchesMethod().toBuilder()
                    .setResponseMarshaller(new SharingMarshaller())
                    .build();

    final BrokerAddress broker;
    final List<AssignedPartition> partitions;

    private final ClientCall<FetchBatchesRequest, FetchBatchesResponse> call;
    private final PollSignal pollSignal;
    private final AtomicReference<@Nullable FetchBatchesResponse> received = new AtomicReference<>();
    private volatile @Nullable CallFailure end;

    ConsumerFetchStream(
            ClusterClient link, BrokerAddress broker, List<AssignedPartition> partitions, PollSignal pollSignal) {
        this.broker = broker;
        this.partitions = partitions;
        this.pollSignal = pollSignal;
        this.call = link.newCall(broker, METHOD, CallOptions.DEFAULT);
    }

    void start(ConsumerSettings settings) {
        var request = FetchBatchesRequest.newBuilder()
                .setMaxBytes(settings.responseBytes())
                .setIsolation(settings.isolation());
        for (AssignedPartition assigned : partitions) {
            assigned.fetchStream = this;
            request.addPartitions(assigned.nextToFetch());
        }
        SingleRequest.send(call, request.build(), this);
    }

    boolean hasResponse() {
        return received.get() != null;
    }

    /** Only after {@link #hasResponse}. */
    FetchBatchesResponse take() {
        FetchBatchesResponse response = requireNonNull(received.getAndSet(null));
        call.request(1);
        return response;
    }

    /** Why the stream has ended. Null while it is open, or still holds a response. */
    @Nullable
    CallFailure end() {
        CallFailure why = end;
        return hasResponse() ? null : why;
    }

    void cancel() {
        call.cancel("no longer needed", null);
    }

    @Override
    public void onMessage(FetchBatchesResponse response) {
        received.set(response);
        pollSignal.signal();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        end = CallFailure.of(broker, status, trailers);
        pollSignal.signal();
    }

    /** The stock marshaller copies the batches twice; this one aliases them to the one array that it reads into. */
    private static final class SharingMarshaller implements MethodDescriptor.Marshaller<FetchBatchesResponse> {
        @Override
        public InputStream stream(FetchBatchesResponse response) {
            return response.toByteString().newInput();
        }

        @Override
        public FetchBatchesResponse parse(InputStream in) {
            try {
                if (!(in instanceof KnownLength)) {
                    return FetchBatchesResponse.parseFrom(in);
                }
                var bytes = new byte[in.available()];
                CodedInputStream input = UnsafeByteOperations.unsafeWrap(
                                bytes, 0, in.readNBytes(bytes, 0, bytes.length))
                        .newCodedInput();
                input.enableAliasing(true);
                return FetchBatchesResponse.parseFrom(input);
            } catch (IOException e) {
                throw Status.INTERNAL
                        .withDescription("The response is malformed")
                        .withCause(e)
                        .asRuntimeException();
            }
        }
    }
}
