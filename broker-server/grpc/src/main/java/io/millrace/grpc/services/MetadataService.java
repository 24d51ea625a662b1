package io.millrace.grpc.services;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.call.CallContext;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.v1.MetadataServiceGrpc;
import io.millrace.v1.WatchRequest;
import io.millrace.v1.WatchResponse;
import java.util.Set;

/** millrace.v1.MetadataService. */
public final class MetadataService extends MetadataServiceGrpc.MetadataServiceImplBase {
    private final MetadataCache metadata;
    private final ConfigCache config;
    private final GrpcCalls calls;
    private final Set<WatchStream> watches;
    private final String listenerName;

    /** @param watches the open streams of every listener, which the front end wakes at each new image */
    public MetadataService(
            MetadataCache metadata,
            ConfigCache config,
            GrpcCalls calls,
            Set<WatchStream> watches,
            String listenerName) {
        this.metadata = metadata;
        this.config = config;
        this.calls = calls;
        this.watches = watches;
        this.listenerName = listenerName;
    }

    @Override
    public StreamObserver<WatchRequest> watch(StreamObserver<WatchResponse> responses) {
        CallContext call = calls.begin(responses);
        var watch = new WatchStream(
                call, (ServerCallStreamObserver<WatchResponse>) responses, metadata, config, listenerName);
        watches.add(watch);
        call.onEnd(() -> watches.remove(watch));
        return watch;
    }
}
