package io.millrace.grpc;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.MapMaker;
import io.grpc.ServerBuilder;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.millrace.core.BrokerServer;
import io.millrace.core.RoutingServices;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.core.metadata.AdvertisedApi;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.SecurityServices;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.grpc.call.BoundedRequestMarshaller;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.grpc.call.GrpcConnection;
import io.millrace.grpc.call.InboundRequestTracer;
import io.millrace.grpc.interceptors.AddressLimitInterceptor;
import io.millrace.grpc.interceptors.AuthenticationInterceptor;
import io.millrace.grpc.interceptors.ErrorCountInterceptor;
import io.millrace.grpc.interceptors.MetricsInterceptor;
import io.millrace.grpc.interceptors.QuotaInterceptor;
import io.millrace.grpc.interceptors.ReadinessInterceptor;
import io.millrace.grpc.interceptors.RequestTimeInterceptor;
import io.millrace.grpc.interceptors.StuckShardInterceptor;
import io.millrace.grpc.peer.GrpcPeerTransport;
import io.millrace.grpc.peer.InterBrokerProbe;
import io.millrace.grpc.peer.PeerChannels;
import io.millrace.grpc.peer.PeerService;
import io.millrace.grpc.services.AdminService;
import io.millrace.grpc.services.DiagnosticsService;
import io.millrace.grpc.services.FeatureService;
import io.millrace.grpc.services.GroupService;
import io.millrace.grpc.services.HealthService;
import io.millrace.grpc.services.LinkService;
import io.millrace.grpc.services.MetadataService;
import io.millrace.grpc.services.OperationsService;
import io.millrace.grpc.services.QueueService;
import io.millrace.grpc.services.RecordService;
import io.millrace.grpc.services.ReplicaService;
import io.millrace.grpc.services.SecurityService;
import io.millrace.grpc.services.StoreService;
import io.millrace.grpc.services.TransactionService;
import io.millrace.grpc.services.WatchStream;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The broker's gRPC services. They never block, and must be served with a direct executor on the shards' loops. */
public final class GrpcFrontend {
    /** A request is on the heap several times over before it is in the log. */
    private static final int HEAP_PARTS_PER_REQUEST = 16;

    private final BrokerServer core;
    private final GrpcCalls calls;
    private final PeerChannels channels;
    private final DiagnosticsAdmin diagnostics;
    private final StuckShardInterceptor stuckShards;

    /** By the very object that is a connection's remote address, which is all of it that gRPC shows to a call. */
    private final Map<SocketAddress, GrpcConnection> connections =
            new MapMaker().weakKeys().makeMap();

    private final Set<WatchStream> watches = ConcurrentHashMap.newKeySet();

    public GrpcFrontend(
            BrokerServer core,
            EventLoopGroup shards,
            EventExecutor acceptor,
            GrpcPeerTransport transport,
            DiagnosticsAdmin diagnostics,
            Consumer<Throwable> onFatal) {
        this.core = core;
        this.calls = new GrpcCalls(
                ImmutableList.<EventExecutor>builder()
                        .addAll(shards)
                        .add(acceptor)
                        .build(),
                core.security().quotas(),
                core.scheduler(),
                onFatal);
        this.diagnostics = diagnostics;
        this.stuckShards = new StuckShardInterceptor(core.metadata(), acceptor);
        this.channels = transport.channels();
        core.metadata().watch(() -> watches.forEach(WatchStream::wake));
    }

    /** Call it on the channel's event loop, before gRPC's server is given the channel. */
    public void attach(Channel channel, ConnectionSession session) {
        SocketAddress address = channel.remoteAddress();
        connections.put(address, new GrpcConnection(channel, session, core.clientMemory(), calls.currentLoop()));
        channel.closeFuture().addListener(closed -> connections.remove(address));
        stuckShards.closeAfterRecovery(channel);
    }

    /** Every server of these services needs it. */
    public void guard(ServerBuilder<?> server) {
        // The interceptor that is added last runs first.
        server.intercept(new RequestTimeInterceptor(calls, core.requestQuotas()));
        server.intercept(new AddressLimitInterceptor());
        server.intercept(new AuthenticationInterceptor(connections, calls));
        server.intercept(new ErrorCountInterceptor(core.stats().requests()));
        server.intercept(stuckShards);
        long allowedBytes = Runtime.getRuntime().maxMemory() / HEAP_PARTS_PER_REQUEST;
        server.maxInboundMessageSize(
                (int) Math.min(allowedBytes, core.configCache().node().get(BrokerSettings.SOCKET_REQUEST_MAX_BYTES)));
        server.addStreamTracerFactory(InboundRequestTracer.factory(core.clientMemory(), calls));
    }

    /** What every broker listener serves. */
    public List<ServerServiceDefinition> clientServices(String listenerName, List<AdvertisedApi> kafkaApis) {
        RoutingServices routing = core.routing();
        MetadataCache metadata = core.metadata();
        ConfigCache config = core.configCache();
        SecurityServices security = core.security();
        var gate = new ReadinessInterceptor(metadata);
        var quotas = new QuotaInterceptor(calls);
        var metrics = new MetricsInterceptor(core.stats().requests(), core.requestLog());
        return bounded(
                ServerInterceptors.intercept(
                        new RecordService(calls, routing.records(), core.clientMemory()), quotas, gate, metrics),
                ServerInterceptors.intercept(
                        new AdminService(
                                calls.inTurn(),
                                metadata,
                                config,
                                core.topics(),
                                core.configs(),
                                core.logLevels(),
                                core.quorum(),
                                routing.partitions(),
                                listenerName),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new OperationsService(
                                calls.inTurn(),
                                metadata,
                                core.replicaAdmin(),
                                core.health(),
                                new InterBrokerProbe(metadata, channels, listenerName),
                                core.stats(),
                                core.authorizedStats(),
                                listenerName),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new FeatureService(calls, metadata, core.features(), kafkaApis), gate, metrics),
                ServerInterceptors.intercept(
                        new ReplicaService(calls.inTurn(), core.replicaAdmin(), core.logDirAdmin(), metadata.nodeId()),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new StoreService(
                                calls, core.remote().store(), core.remote().restores()),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new LinkService(
                                calls, core.links().admin(), core.links().queries()),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new SecurityService(
                                calls.inTurn(), security.acls(), security.credentials(), security.quotaAdmin()),
                        gate,
                        metrics),
                ServerInterceptors.intercept(
                        new GroupService(calls, routing.groups(), routing.consumers()), quotas, gate, metrics),
                ServerInterceptors.intercept(new QueueService(calls, routing.queues()), quotas, gate, metrics),
                ServerInterceptors.intercept(
                        new TransactionService(calls, routing.transactions(), routing.partitions()), gate, metrics),
                ServerInterceptors.intercept(
                        new MetadataService(metadata, config, calls, watches, listenerName), gate, metrics),
                ServerInterceptors.intercept(
                        new DiagnosticsService(calls, metadata, diagnostics, listenerName), metrics),
                ProtoReflectionServiceV1.newInstance().bindService(),
                olderReflection());
    }

    /** What the inter-broker listener serves besides. */
    public List<ServerServiceDefinition> peerServices() {
        var peers = new PeerService(core.metadata().clusterId(), core.peers(), calls);
        return List.of(BoundedRequestMarshaller.of(peers.bindService(), calls), peers.transactionStream());
    }

    /** The health service of a listener that serves {@code others}. */
    public ServerServiceDefinition healthService(List<ServerServiceDefinition> others) {
        return BoundedRequestMarshaller.of(new HealthService(core.metadata(), calls, others).bindService(), calls);
    }

    private List<ServerServiceDefinition> bounded(ServerServiceDefinition... services) {
        return Stream.of(services)
                .map(service -> BoundedRequestMarshaller.of(service, calls))
                .toList();
    }

    @SuppressWarnings("deprecation") // Many tools know only v1alpha.
    private static ServerServiceDefinition olderReflection() {
        return io.grpc.protobuf.services.ProtoReflectionService.newInstance().bindService();
    }
}
