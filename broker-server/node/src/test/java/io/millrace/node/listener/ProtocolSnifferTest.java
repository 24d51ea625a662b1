package io.millrace.node.listener;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.node.listener.LoopbackServer.Connection;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProtocolSnifferTest {
    private final List<WireProtocol> routed = new CopyOnWriteArrayList<>();
    private final LoopbackServer server = new LoopbackServer();

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "'PRI * HTTP/2.0', GRPC",
        "SASL.., SASL",
        "'GET / HTTP/1.1', HTTP",
        "'POST / HTTP/1.1', HTTP",
        "'PUT / HTTP/1.1', HTTP"
    })
    void theFirstBytesChooseTheProtocolAndStillReachItsHandler(String start, WireProtocol protocol) throws Exception {
        Connection connection = connect(0);

        connection.send(start.getBytes(UTF_8));

        assertThat(connection.receive(start.length())).asString(UTF_8).isEqualTo(start);
        assertThat(routed).containsExactly(protocol);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 14, 100 << 20, 1 << 30})
    void aFrameLengthOfUpToAGibibyteMeansKafka(int length) throws Exception {
        Connection connection = connect(0);
        byte[] prefix = ByteBuffer.allocate(4).putInt(length).array();

        connection.send(prefix);

        assertThat(connection.receive(4)).isEqualTo(prefix);
        assertThat(routed).containsExactly(WireProtocol.KAFKA);
    }

    @Test
    void aPrefixThatArrivesInPiecesIsJudgedWhole() throws Exception {
        var reads = new Semaphore(0);
        var readCounter = new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object bytes) {
                context.fireChannelRead(bytes);
                reads.release();
            }
        };
        Connection connection = server.connect(channel -> channel.pipeline().addLast(readCounter, sniffer(channel, 0)));

        for (byte next : "PRI ".getBytes(UTF_8)) {
            assertThat(routed).isEmpty();
            connection.send(new byte[] {next});
            assertThat(reads.tryAcquire(60, SECONDS)).isTrue();
        }

        assertThat(routed).containsExactly(WireProtocol.GRPC);
        assertThat(connection.receive(4)).asString(UTF_8).isEqualTo("PRI ");
    }

    @Test
    void bytesWaitUntilTheRouterHasAddedItsHandlers() throws Exception {
        var done = new CompletableFuture<Runnable>();
        Connection connection = server.connect(channel ->
                channel.pipeline().addLast(new ProtocolSniffer((protocol, whenReady) -> done.complete(whenReady), 0)));
        connection.send("PRI first".getBytes(UTF_8));
        Runnable whenReady = done.get(60, SECONDS);
        assertThat(connection.server().config().isAutoRead()).isFalse();
        connection.send(" second".getBytes(UTF_8));

        connection.server().pipeline().addLast(LoopbackServer.echo());
        connection.server().eventLoop().execute(whenReady);

        assertThat(connection.receive(16)).asString(UTF_8).isEqualTo("PRI first second");
    }

    @Test
    void aConnectionThatSendsNothingIsClosedAtTheTimeout() throws Exception {
        assertThat(connect(20).isClosedByServer()).isTrue();
        assertThat(routed).isEmpty();
    }

    @Test
    void theTimeoutEndsWithTheSniffer() throws Exception {
        Connection connection = server.connect(channel -> {
            channel.pipeline().addLast(new ProtocolSniffer((protocol, done) -> done.run(), 20), LoopbackServer.echo());
            // On the loop, so that the prefix is certain to come before the timeout.
            channel.pipeline().fireChannelRead(Unpooled.copiedBuffer("GET ", UTF_8));
        });

        connection.awaitTimersUpTo(40);

        connection.send("more".getBytes(UTF_8));
        assertThat(connection.receive(8)).asString(UTF_8).isEqualTo("GET more");
    }

    private Connection connect(long timeoutMs) throws Exception {
        return server.connect(channel -> channel.pipeline().addLast(sniffer(channel, timeoutMs)));
    }

    private ProtocolSniffer sniffer(Channel channel, long timeoutMs) {
        return new ProtocolSniffer(
                (protocol, done) -> {
                    routed.add(protocol);
                    channel.pipeline().addLast(LoopbackServer.echo());
                    done.run();
                },
                timeoutMs);
    }
}
