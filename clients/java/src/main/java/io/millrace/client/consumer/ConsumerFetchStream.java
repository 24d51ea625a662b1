package io.millrace.client.consumer;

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
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One FetchBatches call. It receives one large response or many small ones ahead of the polling thread, and flow control
 * holds back the rest.
 */
final class ConsumerFetchStream extends ClientCall.Listener<FetchBatchesResponse> {
    private static final MethodDescriptor<FetchBatchesRequest, FetchBatchesResponse> METHOD =
            RecordServiceGrpc.getFetchBatchesMethod().toBuilder()
                    .setResponseMarshaller(new SharingMarshaller())
                    .build();

    /** About what a response takes on the heap besides its bytes. */
    private static final int BYTES_PER_RESPONSE = 256;

    final BrokerAddress broker;
    final List<AssignedPartition> partitions;

    private final ClientCall<FetchBatchesRequest, FetchBatchesResponse> call;
    private final PollSignal pollSignal;
    private final String rack;
    private final Queue<FetchBatchesResponse> received = new ArrayDeque<>();
    private long receivedBytes;
    private int maxBytesAhead;
    private volatile @Nullable CallFailure end;

    ConsumerFetchStream(
            ClusterClient link, BrokerAddress broker, List<AssignedPartition> partitions, PollSignal pollSignal) {
        this.broker = broker;
        this.rack = link.settings().rack();
        this.partitions = partitions;
        this.pollSignal = pollSignal;
        this.call = link.newCall(broker, METHOD, CallOptions.DEFAULT);
    }

    void start(ConsumerSettings settings) {
        maxBytesAhead = settings.responseBytes() / 4;
        var request = FetchBatchesRequest.newBuilder()
                .setMaxBytes(settings.responseBytes())
                .setIsolation(settings.isolation())
                .setRack(rack);
        for (AssignedPartition assigned : partitions) {
            assigned.fetchStream = this;
            request.addPartitions(assigned.nextToFetch());
        }
        SingleRequest.send(call, request.build(), this);
    }

    synchronized boolean hasResponse() {
        return !received.isEmpty();
    }

    /**
     * Only after {@link #hasResponse}. A broker pushes each write in a response of its own, so a poll that took just one
     * would fall ever further behind. A response with a refusal is taken alone, after the records before it were returned.
     */
    List<FetchBatchesResponse> take() {
        var taken = new ArrayList<FetchBatchesResponse>();
        boolean hasRoomAgain;
        synchronized (this) {
            boolean wasFull = isFull();
            do {
                FetchBatchesResponse response = received.remove();
                receivedBytes -= heapBytesOf(response);
                taken.add(response);
            } while (!received.isEmpty() && !hasRefusal(received.element()) && !hasRefusal(taken.get(0)));
            hasRoomAgain = wasFull && !isFull();
        }
        if (hasRoomAgain) {
            call.request(1);
        }
        return taken;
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
        boolean hasRoom;
        synchronized (this) {
            received.add(response);
            receivedBytes += heapBytesOf(response);
            hasRoom = !isFull();
        }
        pollSignal.signal();
        if (hasRoom) {
            call.request(1);
        }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        end = CallFailure.of(broker, status, trailers);
        pollSignal.signal();
    }

    private boolean isFull() {
        return receivedBytes > maxBytesAhead;
    }

    private static long heapBytesOf(FetchBatchesResponse response) {
        return BYTES_PER_RESPONSE + (long) response.getSerializedSize();
    }

    private static boolean hasRefusal(FetchBatchesResponse response) {
        return response.getPartitionsList().stream().anyMatch(PartitionBatches::hasRefusal);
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
