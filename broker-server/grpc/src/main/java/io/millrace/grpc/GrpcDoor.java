package io.millrace.grpc;

import com.google.common.collect.MapMaker;
import io.grpc.ServerBuilder;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.millrace.core.BrokerCore;
import io.millrace.core.security.Session;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.survey.Survey;
import io.millrace.metadata.runtime.NettyLoop;
import io.millrace.security.ClientSecurity;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The broker's gRPC services. They never block, and must be served with a direct executor on the shards' loops. */
public final class GrpcDoor implements AutoCloseable {
    /** A request is on the heap several times over before it is in the log. */
    private static final int HEAP_PARTS_PER_REQUEST = 16;

    private final BrokerCore core;
    private final Calls calls;
    private final LocalLeader local;
    private final PeerChannels channels;
    private final Leaders leaders;
    private final TopicFinder topics;
    private final Errands errands;
    private final PartitionErrands partitions;
    private final GroupService groups;
    private final TransactionService transactions;
    private final Survey survey;

    /** By the very object that is a connection's remote address, which is all of it that gRPC shows to a call. */
    private final Map<SocketAddress, GrpcConnection> connections =
            new MapMaker().weakKeys().makeMap();

    private final Set<WatchStream> watches = ConcurrentHashMap.newKeySet();

    public GrpcDoor(
            BrokerCore core, EventLoopGroup shards, ClientSecurity betweenBrokers, Consumer<Throwable> onFatal) {
        this.core = core;
        this.calls = new Calls(shards, core.security().quotas(), core.scheduler(), onFatal);
        this.local = new LocalLeader(core);
        this.channels = new PeerChannels(shards, betweenBrokers);
        this.leaders = new Leaders(core, local, channels);
        this.topics = new TopicFinder(core);
        this.errands = new Errands(core, channels);
        this.partitions = new PartitionErrands(core, errands, topics, leaders);
        this.groups = new GroupService(core, calls, new GroupErrands(core, errands), leaders);
        this.transactions = new TransactionService(core, calls, errands, partitions);
        this.survey = new SurveyCourier(core, errands, new NettyLoop(shards.next(), onFatal)).survey();
        core.watchImage(() -> watches.forEach(WatchStream::wake));
    }

    /** Call it on the channel's event loop, before gRPC's server is given the channel. */
    public void attach(Channel channel, Session session) {
        SocketAddress address = channel.remoteAddress();
        connections.put(address, new GrpcConnection(channel, session, core.clientMemory()));
        channel.closeFuture().addListener(closed -> connections.remove(address));
    }

    /** Every server of these services needs it. */
    public void guard(ServerBuilder<?> server) {
        server.intercept(new SignInCheck(connections, calls));
        long allowedBytes = Runtime.getRuntime().maxMemory() / HEAP_PARTS_PER_REQUEST;
        server.maxInboundMessageSize(
                (int) Math.min(allowedBytes, core.config().get(BrokerSettings.SOCKET_REQUEST_MAX_BYTES)));
        server.addStreamTracerFactory(ArrivingRequest.factory(core.clientMemory(), calls));
    }

    /** What every broker listener serves. */
    public List<ServerServiceDefinition> clientServices(String listenerName) {
        var gate = new ReadinessGate(core);
        var throttle = new Throttle(calls);
        var stopwatch = new Stopwatch(core.stats().requests());
        return bounded(
                ServerInterceptors.intercept(
                        new RecordService(core, calls, topics, leaders), throttle, gate, stopwatch),
                ServerInterceptors.intercept(
                        new AdminService(core, calls.inTurn(), topics, partitions, listenerName), gate, stopwatch),
                ServerInterceptors.intercept(
                        new OperationsService(core, calls.inTurn(), new HealthSurvey(core, channels, listenerName)),
                        gate,
                        stopwatch),
                ServerInterceptors.intercept(new ReplicaService(core, calls.inTurn()), gate, stopwatch),
                ServerInterceptors.intercept(new SecurityService(core.security(), calls.inTurn()), gate, stopwatch),
                ServerInterceptors.intercept(groups, throttle, gate, stopwatch),
                ServerInterceptors.intercept(transactions, gate, stopwatch),
                ServerInterceptors.intercept(new MetadataService(core, calls, watches, listenerName), gate, stopwatch),
                new HealthService(core, calls).bindService(),
                ProtoReflectionServiceV1.newInstance().bindService(),
                olderReflection());
    }

    /** It reaches other brokers through this door. */
    public Survey survey() {
        return survey;
    }

    /** What the inter-broker listener serves besides. */
    public List<ServerServiceDefinition> peerServices() {
        return bounded(new PeerService(core, calls, local, errands).bindService());
    }

    @Override
    public void close() {
        channels.close();
    }

    private List<ServerServiceDefinition> bounded(ServerServiceDefinition... services) {
        return Stream.of(services)
                .map(service -> BoundedRequests.of(service, calls))
                .toList();
    }

    @SuppressWarnings("deprecation") // Many tools know only v1alpha.
    private static ServerServiceDefinition olderReflection() {
        return io.grpc.protobuf.services.ProtoReflectionService.newInstance().bindService();
    }
}
