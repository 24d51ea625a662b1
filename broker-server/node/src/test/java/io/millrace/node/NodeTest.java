package io.millrace.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.NodeConfig;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.startup.ResourceStack;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.NodeStorage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @TempDir
    Path directory;

    @Test
    void onePortServesHttpKafkaAndGrpc() throws Exception {
        try (Node node = Node.start(formatted(0, Map.of()))) {
            node.ready().get(60, SECONDS);
            int port = node.endpoints().get("PLAINTEXT").port();

            byte[] http = exchange(port, "GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8), 12);
            assertThat(http).asString(UTF_8).isEqualTo("HTTP/1.1 200");

            // ApiVersions v0 with correlation id 7. After its length, the response has that id and no error.
            byte[] kafka =
                    exchange(port, HexFormat.of().parseHex("0000000a" + "0012" + "0000" + "00000007" + "ffff"), 10);
            assertThat(kafka).endsWith(0, 0, 0, 7, 0, 0);

            // An HTTP/2 server begins with a SETTINGS frame, whose type is 4.
            byte[] http2 = exchange(port, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(UTF_8), 4);
            assertThat(http2).hasSize(4).endsWith(4);
        }
    }

    @Test
    void aListenersLimitAdmitsExactlyTheFirstOfABurstOfConnections() throws Exception {
        try (Node node = Node.start(formatted(0, Map.of("listener.name.plaintext.max.connections", "3")));
                var sockets = new ResourceStack()) {
            node.ready().get(60, SECONDS);
            var burst = new ArrayList<Socket>();
            for (int i = 0; i < 30; i++) {
                burst.add(sockets.add(
                        new Socket(LOOPBACK, node.endpoints().get("PLAINTEXT").port())));
                burst.get(i).setSoTimeout(30_000);
            }

            for (Socket refused : burst.subList(3, burst.size())) {
                assertThat(refused.getInputStream().read()).isEqualTo(-1);
            }
            for (Socket admitted : burst.subList(0, 3)) {
                admitted.getOutputStream()
                        .write("GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
                assertThat(admitted.getInputStream().readNBytes(12))
                        .asString(UTF_8)
                        .isEqualTo("HTTP/1.1 200");
            }
        }
    }

    @Test
    void aPortThatIsTakenIsNamedWithItsRemedyAndTheDirectoryIsReleased() throws IOException {
        try (var taken = new ServerSocket(0, 1, LOOPBACK)) {
            NodeConfig config = formatted(taken.getLocalPort(), Map.of());

            assertThatThrownBy(() -> Node.start(config))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContainingAll(
                            "Cannot listen on 127.0.0.1:" + taken.getLocalPort(), "stop the process that has the port");
            NodeStorage.lock(config).close();
        }
    }

    private NodeConfig formatted(int clientPort, Map<String, String> overrides) throws IOException {
        NodeConfig config;
        try (var free = new ServerSocket(0, 1, LOOPBACK)) {
            config = NodeConfigs.combined(directory, clientPort, free.getLocalPort(), overrides);
        }
        NodeStorage.format(config, FormatRequest.of("cluster"));
        return config;
    }

    private static byte[] exchange(int port, byte[] request, int responseBytes) throws IOException {
        try (var socket = new Socket(LOOPBACK, port)) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(request);
            return socket.getInputStream().readNBytes(responseBytes);
        }
    }
}
