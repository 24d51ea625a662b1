package io.millrace.node;

import io.grpc.ServerBuilder;
import io.grpc.ServerServiceDefinition;
import io.millrace.core.BrokerCore;
import io.millrace.core.proto.TransactionPeerServiceGrpc;
import io.millrace.core.security.Session;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.grpc.GrpcDoor;
import io.millrace.http.HttpDoor;
import io.millrace.kafka.KafkaDoor;
import io.millrace.metadata.runtime.GrpcPipes;
import io.millrace.replication.proto.ReplicationServiceGrpc;
import io.millrace.security.ClientSecurity;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import java.util.function.Consumer;

/** The three protocols that every listener serves, and what only other brokers may ask. */
final class Doors implements AutoCloseable {
    private final BrokerCore core;
    private final KafkaDoor kafka;
    private final GrpcDoor grpc;
    private final HttpDoor http;
    private final Headcount headcount;

    Doors(BrokerCore core, EventLoops shards, ClientSecurity betweenBrokers, Consumer<Throwable> onFatal) {
        this.core = core;
        this.headcount = new Headcount(() -> core.config().get(BrokerSettings.MAX_CONNECTIONS));
        this.kafka = new KafkaDoor(core, onFatal);
        this.grpc = new GrpcDoor(core, shards, betweenBrokers, onFatal);
        this.http = HttpDoor.ofBroker(core, grpc.survey());
    }

    void attachKafka(ChannelPipeline pipeline, Session session) {
        kafka.attach(pipeline, session);
    }

    void attachGrpc(Channel connection, Session session) {
        grpc.attach(connection, session);
    }

    HttpDoor http() {
        return http;
    }

    void addGrpcServices(ServerBuilder<?> server, String listenerName) {
        grpc.guard(server);
        server.addServices(grpc.clientServices(listenerName));
        if (isInterBroker(listenerName)) {
            server.addServices(grpc.peerServices());
            server.addService(ServerServiceDefinition.builder(ReplicationServiceGrpc.SERVICE_NAME)
                    .addMethod(ReplicationServiceGrpc.getStandingFetchMethod(), GrpcPipes.handler(core::acceptFollower))
                    .build());
            server.addService(ServerServiceDefinition.builder(TransactionPeerServiceGrpc.SERVICE_NAME)
                    .addMethod(
                            TransactionPeerServiceGrpc.getExchangeMethod(),
                            GrpcPipes.handler(core.transactions()::acceptPeer))
                    .build());
        }
    }

    boolean isInterBroker(String listenerName) {
        return listenerName.equals(core.config().interBrokerListenerName());
    }

    /** A broker with a stuck shard answers nothing but HTTP, and that without its shards. */
    boolean hasStuckShard() {
        return core.stuckShards() > 0;
    }

    Headcount headcount() {
        return headcount;
    }

    @Override
    public void close() {
        grpc.close();
    }
}
