package io.millrace.metadata.ratis.net;

import static java.util.Objects.requireNonNull;

import io.millrace.net.HostLookups;
import java.net.URI;
import java.util.concurrent.Executor;
import org.apache.ratis.thirdparty.io.grpc.EquivalentAddressGroup;
import org.apache.ratis.thirdparty.io.grpc.NameResolver;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.StatusOr;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.jspecify.annotations.Nullable;

/** {@link io.millrace.net.HostResolver} for Ratis's shaded copy of gRPC. */
public final class ShadedHostResolver extends NameResolver {
    private static final String SCHEME = "millrace";

    private final String host;
    private final int port;
    private final Executor executor;
    private @Nullable Listener2 listener;

    private ShadedHostResolver(String host, int port, Executor executor) {
        this.host = host;
        this.port = port;
        this.executor = executor;
    }

    @SuppressWarnings("deprecation") // The alternative is a registry that all of Ratis's channels share.
    public static NettyChannelBuilder channelTo(String host, int port) {
        return NettyChannelBuilder.forTarget(SCHEME + ":///").nameResolverFactory(new Factory() {
            @Override
            public NameResolver newNameResolver(URI target, Args args) {
                return new ShadedHostResolver(host, port, requireNonNull(args.getOffloadExecutor()));
            }

            @Override
            public String getDefaultScheme() {
                return SCHEME;
            }
        });
    }

    @Override
    public String getServiceAuthority() {
        return HostLookups.authority(host, port);
    }

    @Override
    public void start(Listener2 listener) {
        this.listener = listener;
        refresh();
    }

    @Override
    public void refresh() {
        Listener2 channel = requireNonNull(listener);
        HostLookups.resolve(host, port, executor).whenComplete((addresses, failure) -> {
            if (failure == null) {
                channel.onResult(ResolutionResult.newBuilder()
                        .setAddressesOrError(StatusOr.fromValue(addresses.stream()
                                .map(EquivalentAddressGroup::new)
                                .toList()))
                        .build());
            } else {
                channel.onError(Status.UNAVAILABLE
                        .withDescription("Cannot resolve " + host)
                        .withCause(failure.getCause()));
            }
        });
    }

    @Override
    public void shutdown() {}
}
