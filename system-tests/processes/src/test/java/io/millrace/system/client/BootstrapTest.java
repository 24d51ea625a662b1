package io.millrace.system.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.admin.Admin;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BootstrapTest {
    @Test
    void aSilentAddressDoesNotUseUpTheTimeOfTheNext() throws IOException {
        try (var cluster = TestCluster.of(1).start();
                var silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                Admin admin = Admin.builder()
                        .properties(Map.of(
                                "bootstrap.servers",
                                "127.0.0.1:" + silent.getLocalPort() + "," + cluster.bootstrapServers(),
                                "bootstrap.timeout.ms",
                                "100"))
                        .build()) {
            assertThat(admin.cluster().describe().join().getBrokersCount()).isOne();
        }
    }
}
