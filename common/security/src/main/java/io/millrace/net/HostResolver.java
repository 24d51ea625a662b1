package io.millrace.net;

import static java.util.Objects.requireNonNull;

import io.grpc.EquivalentAddressGroup;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolver;
import io.grpc.Status;
import io.grpc.StatusOr;
import java.net.URI;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Resolves one host for a gRPC channel, and again whenever a connection to it fails. gRPC's own resolver takes the host
 * from a URI, and so throws for names such as {@code broker_1} and {@code broker.1net}.
 */
public final class HostResolver extends NameResolver {
    private static final String SCHEME = "millrace";

    private final String host;
    private final int port;
    private final Executor executor;
    private @Nullable Listener2 listener;

    private HostResolver(String host, int port, Executor executor) {
        this.host = host;
        this.port = port;
        this.executor = executor;
    }

    /** {@code forTarget} makes the transport's builder. */
    @SuppressWarnings("deprecation") // The alternative is a registry that the application's own channels share.
    public static <B extends ManagedChannelBuilder<B>> B channelTo(
            String host, int port, Function<String, B> forTarget) {
        return forTarget.apply(SCHEME + ":///").nameResolverFactory(new Factory() {
            @Override
            public NameResolver newNameResolver(URI target, Args args) {
                return new HostResolver(host, port, requireNonNull(args.getOffloadExecutor()));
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
