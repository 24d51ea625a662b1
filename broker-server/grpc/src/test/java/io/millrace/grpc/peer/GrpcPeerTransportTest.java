package io.millrace.grpc.peer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.grpc.Context;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerAppend;
import io.millrace.core.peer.proto.PeerAppended;
import io.millrace.core.peer.proto.PeerErrand;
import io.millrace.core.peer.proto.PeerErrandResult;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.peer.proto.PeerRefusal;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.core.peer.proto.PeerStanding;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.NettyLoop;
import io.millrace.runtime.net.Transport;
import io.millrace.security.ClientSecurity;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against a real gRPC server on loopback. Whether a failed request may have arrived decides whether a write is repeated. */
class GrpcPeerTransportTest {
    private static final String CLUSTER_ID = "cluster";
    private static final PeerRpc<PeerHeartbeat, PeerStanding> HEARTBEAT =
            new PeerRpc<>(PeerHeartbeat.getDefaultInstance(), PeerStanding.getDefaultInstance());
    private static final PeerAppend APPEND =
            PeerAppend.newBuilder().setTimeoutMs(7).build();

    private record Arrival<Q, R>(Q request, StreamObserver<R> responses, CompletableFuture<Boolean> cancelled) {}

    private final EventLoopGroup shards = new MultiThreadIoEventLoopGroup(1, Transport.ioHandlers());
    private final Loop loop = new NettyLoop(shards.next(), Throwable::printStackTrace);
    private final GrpcPeerTransport transport = new GrpcPeerTransport(CLUSTER_ID, shards, ClientSecurity.NONE);
    private final CompletableFuture<Arrival<PeerAppend, PeerAppended>> append = new CompletableFuture<>();
    private final CompletableFuture<Arrival<PeerErrand, PeerErrandResult>> envelope = new CompletableFuture<>();
    private Server server;

    @BeforeEach
    void startServer() throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new PeerServiceGrpc.PeerServiceImplBase() {
                    @Override
                    public void append(PeerAppend request, StreamObserver<PeerAppended> responses) {
                        append.complete(arrival(request, responses));
                    }

                    @Override
                    public void runErrand(PeerErrand request, StreamObserver<PeerErrandResult> responses) {
                        envelope.complete(arrival(request, responses));
                    }
                })
                .build()
                .start();
    }

    @AfterEach
    void stop() {
        transport.close();
        server.shutdownNow();
        shards.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
    }

    @Test
    void anRpcWithAMethodOfItsOwnTravelsAsItIs() throws Exception {
        var result = send(server.getPort(), PeerRpc.APPEND, APPEND);

        assertThat(await(append).request()).isEqualTo(APPEND);
        answer(await(append), PeerAppended.newBuilder().setBaseOffset(42).build());

        assertThat(await(result).value().getBaseOffset()).isEqualTo(42);
    }

    @Test
    void anyOtherRpcTravelsInAnEnvelopeThatNamesItsType() throws Exception {
        var heartbeat = PeerHeartbeat.newBuilder().setGroupId("g").build();
        var result = send(server.getPort(), HEARTBEAT, heartbeat);

        PeerErrand sent = await(envelope).request();
        assertThat(sent.getClusterId()).isEqualTo(CLUSTER_ID);
        assertThat(sent.getRequestType()).isEqualTo("millrace.internal.peer.PeerHeartbeat");
        assertThat(PeerHeartbeat.parseFrom(sent.getRequest())).isEqualTo(heartbeat);
        answer(
                await(envelope),
                PeerErrandResult.newBuilder()
                        .setReply(PeerStanding.newBuilder().setEpoch(3).build().toByteString())
                        .build());

        assertThat(await(result).value().getEpoch()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"NOT_COORDINATOR, NOT_COORDINATOR", "OF_A_LATER_RELEASE, UNKNOWN_SERVER_ERROR"})
    void aRefusalKeepsItsMessage(String sentName, ErrorCode expected) throws Exception {
        var result = send(server.getPort(), HEARTBEAT, PeerHeartbeat.getDefaultInstance());

        answer(
                await(envelope),
                PeerErrandResult.newBuilder()
                        .setRefusal(PeerRefusal.newBuilder().setError(sentName).setMessage("why"))
                        .build());

        assertThat(await(result).error()).isEqualTo(expected);
        assertThat(await(result).message()).isEqualTo("why");
    }

    @Test
    void aRefusedConnectionMeansNotSent() throws Exception {
        int port = server.getPort();
        server.shutdownNow().awaitTermination();

        assertThat(await(send(port, PeerRpc.APPEND, APPEND)).error()).isEqualTo(ErrorCode.LEADER_NOT_AVAILABLE);
    }

    @Test
    void aBrokerThatDiesWithTheRequestMayHaveServedIt() throws Exception {
        var result = send(server.getPort(), PeerRpc.APPEND, APPEND);
        await(append);

        server.shutdownNow();

        assertThat(await(result).error()).isEqualTo(ErrorCode.LEADERSHIP_LOST);
    }

    @Test
    void abandoningARequestCancelsItOnTheOtherBroker() throws Exception {
        var result = send(server.getPort(), PeerRpc.APPEND, APPEND);
        await(append);

        loop.execute(() -> result.cancel(false));

        assertThat(await(await(append).cancelled())).isTrue();
    }

    @Test
    void aRequestOutlivesTheClientCallThatStartedIt() throws Exception {
        Context.CancellableContext client = Context.current().withCancellation();
        client.cancel(null);
        var result = new CompletableFuture<Outcome<PeerAppended>>();

        loop.execute(client.wrap(() -> {
            transport
                    .send(loop, brokerAt(server.getPort()), PeerRpc.APPEND.request(APPEND, 30_000))
                    .thenAccept(result::complete);
        }));
        answer(await(append), PeerAppended.getDefaultInstance());

        assertThat(await(result).isOk()).isTrue();
    }

    private <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> send(
            int port, PeerRpc<Q, R> rpc, Q request) throws Exception {
        return await(CompletableFuture.supplyAsync(
                () -> transport.send(loop, brokerAt(port), rpc.request(request, 30_000)), loop));
    }

    private static RegisteredBroker brokerAt(int port) {
        var endpoints = Map.of("PLAINTEXT", new Address("127.0.0.1", port));
        var registration =
                new BrokerRegistration(2, new UUID(0, 1), Set.of(), null, endpoints, "PLAINTEXT", 1, 0, false, 1);
        return new RegisteredBroker(registration, 1, RegisteredBroker.State.ACTIVE, false, false);
    }

    private static <Q, R> Arrival<Q, R> arrival(Q request, StreamObserver<R> responses) {
        var cancelled = new CompletableFuture<Boolean>();
        ((ServerCallStreamObserver<R>) responses).setOnCancelHandler(() -> cancelled.complete(true));
        return new Arrival<>(request, responses, cancelled);
    }

    private static <R> void answer(Arrival<?, R> arrival, R response) {
        arrival.responses().onNext(response);
        arrival.responses().onCompleted();
    }

    private static <T> T await(CompletableFuture<T> future) throws Exception {
        return future.get(30, SECONDS);
    }
}
