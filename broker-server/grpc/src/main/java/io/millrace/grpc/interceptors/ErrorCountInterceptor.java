package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.millrace.common.ErrorCode;
import io.millrace.core.stats.RequestStats;
import io.millrace.v1.CancelReassignmentsResponse;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.ElectLeadersResponse;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.ProduceBatchesResponse;
import io.millrace.v1.ReassignResponse;
import io.millrace.v1.Refusal;
import io.millrace.v1.Trailers;

/**
 * Counts the errors of the client API: the one that ends a call, and the refusals inside its responses. It stands in front
 * of {@link AuthenticationInterceptor}, so that it sees failed authentications too.
 */
public final class ErrorCountInterceptor implements ServerInterceptor {
    private static final String CLIENT_API = "millrace.v1.";

    private final RequestStats stats;

    public ErrorCountInterceptor(RequestStats stats) {
        this.stats = stats;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        boolean isClientApi = call.getMethodDescriptor().getFullMethodName().startsWith(CLIENT_API);
        return next.startCall(isClientApi ? new CountedCall<>(call) : call, headers);
    }

    private final class CountedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        CountedCall(ServerCall<Q, R> call) {
            super(call);
        }

        /** Names each response that has a {@link Refusal}, since a search by reflection would cost every batch. */
        @Override
        public void sendMessage(R response) {
            if (response instanceof ProduceBatchesResponse produced) {
                produced.getResultsList().forEach(result -> count(result.getRefusal()));
            } else if (response instanceof FetchBatchesResponse fetched) {
                fetched.getPartitionsList().forEach(partition -> count(partition.getRefusal()));
            } else if (response instanceof ConsumeResponse consumed) {
                count(consumed.getCommitted().getRefusal());
            } else if (response instanceof ReassignResponse admin) {
                admin.getResultsList().forEach(result -> count(result.getRefusal()));
            } else if (response instanceof CancelReassignmentsResponse admin) {
                admin.getResultsList().forEach(result -> count(result.getRefusal()));
            } else if (response instanceof ElectLeadersResponse admin) {
                admin.getResultsList().forEach(result -> count(result.getRefusal()));
            }
            super.sendMessage(response);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            String errorName = trailers.get(Trailers.ERROR);
            if (errorName != null) {
                count(errorName);
            }
            super.close(status, trailers);
        }

        /** An absent refusal reads as one without a name. */
        private void count(Refusal refusal) {
            if (!refusal.getName().isEmpty()) {
                count(refusal.getName());
            }
        }

        private void count(String errorName) {
            stats.of("grpc", requireNonNull(getMethodDescriptor().getBareMethodName()))
                    .onError(ErrorCode.named(errorName));
        }
    }
}
