package io.millrace.node.listener;

import io.grpc.ServerBuilder;
import io.grpc.ServerServiceDefinition;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.grpc.GrpcFrontend;
import io.millrace.grpc.peer.GrpcPeerTransport;
import io.millrace.http.HttpFrontend;
import io.millrace.kafka.KafkaFrontend;
import io.millrace.replication.proto.ReplicationServiceGrpc;
import io.millrace.runtime.net.GrpcPipes;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import java.util.ArrayList;
import java.util.function.Consumer;

/** The Kafka, gRPC and HTTP front ends that every listener serves, and the services for other brokers. */
public final class Frontends {
    private final BrokerServer core;
    private final KafkaFrontend kafka;
    private final GrpcFrontend grpc;
    private final HttpFrontend http;
    private final ConnectionQuota connectionQuota;
    private final ConnectionLimits connectionLimits;

    public Frontends(
            BrokerServer core,
            EventLoops shards,
            EventLoops acceptor,
            GrpcPeerTransport transport,
            DiagnosticsAdmin diagnostics,
            Consumer<Throwable> onFatal) {
        this.core = core;
        this.connectionQuota =
                new ConnectionQuota(() -> core.configCache().node().get(BrokerSettings.MAX_CONNECTIONS));
        this.connectionLimits = new ConnectionLimits(
                core.configCache()::node, core.metadata()::image, core.stats().throttles()::onThrottled, acceptor);
        // So that a new host name is resolved before its first connection.
        core.metadata().watch(connectionLimits::refresh);
        this.kafka = new KafkaFrontend(core, onFatal);
        this.grpc = new GrpcFrontend(core, shards, acceptor.next(), transport, diagnostics, onFatal);
        this.http = HttpFrontend.ofBroker(core);
    }

    /** Counts the connection in the metrics until it closes. */
    void count(Channel connection, String listenerName, WireProtocol protocol) {
        Runnable onClosed = core.stats().connections().onOpened(listenerName, protocol.label());
        connection.closeFuture().addListener(closed -> onClosed.run());
    }

    void attachKafka(ChannelPipeline pipeline, ConnectionSession session) {
        kafka.attach(pipeline, session);
    }

    void attachGrpc(Channel connection, ConnectionSession session) {
        grpc.attach(connection, session);
    }

    public HttpFrontend http() {
        return http;
    }

    public void addGrpcServices(ServerBuilder<?> server, String listenerName) {
        grpc.guard(server);
        var services = new ArrayList<>(grpc.clientServices(listenerName, kafka.advertisedApis()));
        if (isInterBroker(listenerName)) {
            services.addAll(grpc.peerServices());
            services.add(ServerServiceDefinition.builder(ReplicationServiceGrpc.SERVICE_NAME)
                    .addMethod(ReplicationServiceGrpc.getStandingFetchMethod(), GrpcPipes.handler(core::acceptFollower))
                    .build());
        }
        server.addServices(services).addService(grpc.healthService(services));
    }

    boolean isInterBroker(String listenerName) {
        return listenerName.equals(core.configCache().node().interBrokerListenerName());
    }

    /** A broker with a stuck shard serves new connections only HTTP and diagnostics, and does so on the acceptor's thread. */
    boolean hasStuckShard() {
        return core.metadata().stuckShards() > 0;
    }

    public ConnectionLimits connectionLimits() {
        return connectionLimits;
    }

    ConnectionQuota connectionQuota() {
        return connectionQuota;
    }
}
