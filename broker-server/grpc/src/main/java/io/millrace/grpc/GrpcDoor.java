package io.millrace.grpc;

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
import io.netty.channel.EventLoopGroup;
import java.net.SocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
    private final CallBudget budget = new CallBudget();
    private final Set<WatchStream> watches = ConcurrentHashMap.newKeySet();

    public GrpcDoor(
            BrokerCore core, EventLoopGroup shards, ClientSecurity betweenBrokers, Consumer<Throwable> onFatal) {
        this.core = core;
        this.calls = new Calls(shards, core.security().quotas(), onFatal);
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

    /** Every server of these services needs it. {@code sessions} finds a connection by its remote address. */
    public void guard(ServerBuilder<?> server, Function<SocketAddress, @Nullable Session> sessions) {
        server.intercept(new SignInCheck(sessions, calls));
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
                        new RecordService(core, calls, topics, leaders), throttle, budget, gate, stopwatch),
                ServerInterceptors.intercept(
                        new AdminService(core, calls, topics, partitions, listenerName), budget, gate, stopwatch),
                ServerInterceptors.intercept(
                        new OperationsService(core, calls, new HealthSurvey(core, channels, listenerName)),
                        budget,
                        gate,
                        stopwatch),
                ServerInterceptors.intercept(new ReplicaService(core, calls), budget, gate, stopwatch),
                ServerInterceptors.intercept(new SecurityService(core.security(), calls), budget, gate, stopwatch),
                ServerInterceptors.intercept(groups, throttle, budget, gate, stopwatch),
                ServerInterceptors.intercept(transactions, budget, gate, stopwatch),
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

    private static List<ServerServiceDefinition> bounded(ServerServiceDefinition... services) {
        return Stream.of(services).map(BoundedRequests::of).toList();
    }

    @SuppressWarnings("deprecation") // Many tools know only v1alpha.
    private static ServerServiceDefinition olderReflection() {
        return io.grpc.protobuf.services.ProtoReflectionService.newInstance().bindService();
    }
}
