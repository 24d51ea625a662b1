package io.millrace.node.listener;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.security.Authorizer;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.ListenerSecurity;
import io.millrace.core.security.SaslExchange;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.access.AccessImage;
import io.millrace.node.NodeConfigs;
import io.millrace.node.listener.LoopbackServer.Connection;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PreAuthLimiterTest {
    private static final int MAX_BYTES = 1024;
    private static final int LONG_TIMEOUT_MS = 600_000;

    @TempDir
    Path directory;

    private final LoopbackServer server = new LoopbackServer();

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @Test
    void aConnectionThatDoesNotAuthenticateInTimeIsClosed() throws Exception {
        assertThat(connect(session("SASL_PLAINTEXT", 20)).isClosedByServer()).isTrue();
    }

    @Test
    void onlyTheFirstBytesPassBeforeAuthenticationAndOneMoreClosesTheConnection() throws Exception {
        Connection connection = connect(session("SASL_PLAINTEXT", LONG_TIMEOUT_MS));

        connection.send(new byte[MAX_BYTES]);
        assertThat(connection.receive(MAX_BYTES)).hasSize(MAX_BYTES);
        connection.send(new byte[1]);

        assertThat(connection.isClosedByServer()).isTrue();
    }

    @Test
    void aWrongPasswordLiftsNoLimit() throws Exception {
        ConnectionSession session = session("SASL_PLAINTEXT", LONG_TIMEOUT_MS);
        Connection connection = connect(session);
        assertThat(connection
                        .server()
                        .eventLoop()
                        .submit(() -> authenticate(session, "wrong"))
                        .get(60, SECONDS))
                .isFalse();

        connection.send(new byte[MAX_BYTES + 1]);

        assertThat(connection.receive(MAX_BYTES + 1)).hasSize(MAX_BYTES);
    }

    @Test
    void authenticationLiftsBothLimits() throws Exception {
        ConnectionSession session = session("SASL_PLAINTEXT", 20);

        assertUnlimited(server.connect(channel -> {
            install(channel, session);
            authenticate(session, "secret");
        }));
    }

    @Test
    void aLargeRequestThatBeginsWithThePasswordArrivesWhole() throws Exception {
        ConnectionSession session = session("SASL_PLAINTEXT", LONG_TIMEOUT_MS);

        assertUnlimited(server.connect(channel -> {
            PreAuthLimiter.install(channel, session);
            channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
                @Override
                public void channelRead(ChannelHandlerContext context, Object bytes) {
                    authenticate(session, "secret");
                    context.writeAndFlush(bytes);
                }
            });
        }));
    }

    @Test
    void aPlaintextListenerHasNoLimits() throws Exception {
        ConnectionSession session = session("PLAINTEXT", 20);

        assertUnlimited(connect(session));
        assertThat(session.authenticated()).isDone();
    }

    private static void assertUnlimited(Connection connection) throws IOException {
        byte[] request = new byte[8 * MAX_BYTES];
        new Random(1).nextBytes(request);
        connection.awaitTimersUpTo(40);

        connection.send(request);

        assertThat(connection.receive(request.length)).isEqualTo(request);
    }

    private Connection connect(ConnectionSession session) throws Exception {
        return server.connect(channel -> install(channel, session));
    }

    private static void install(Channel channel, ConnectionSession session) {
        PreAuthLimiter.install(channel, session);
        channel.pipeline().addLast(LoopbackServer.echo());
    }

    private static boolean authenticate(ConnectionSession session, String password) {
        SaslExchange exchange = session.begin("PLAIN").value();
        return session.finishStep(exchange, exchange.evaluateResponse(("\0alice\0" + password).getBytes(UTF_8)))
                .isOk();
    }

    private ConnectionSession session(String protocol, int timeoutMs) {
        NodeConfig config = NodeConfigs.broker(
                List.of(directory),
                Map.of(
                        "listeners",
                        "PLAINTEXT://127.0.0.1:9092,CLIENTS://127.0.0.1:9094",
                        "listener.security.protocol.map",
                        "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,CLIENTS:" + protocol,
                        "sasl.enabled.mechanisms",
                        "PLAIN",
                        "listener.name.clients.plain.sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required user_alice=\"secret\";",
                        SecuritySettings.MAX_AUTHENTICATION_BYTES.key(),
                        String.valueOf(MAX_BYTES),
                        SecuritySettings.AUTHENTICATION_TIMEOUT_MS.key(),
                        String.valueOf(timeoutMs)));
        return new ListenerAuthenticator(
                        new ListenerSecurity(config, "CLIENTS"), new Authorizer(config), () -> AccessImage.EMPTY)
                .open("127.0.0.1");
    }
}
