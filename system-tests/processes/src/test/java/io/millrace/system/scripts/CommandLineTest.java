package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What all the tools share: how they reach a cluster, and how they answer a mistake. */
@Tag("slow")
class CommandLineTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1);

    @Test
    void aDeadOrMuteAddressIsPassedOverAndReportedIfAlone() throws IOException {
        try (var listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            String dead = "127.0.0.1:" + FreePorts.next();
            String mute = "127.0.0.1:" + listener.getLocalPort();
            Run refused = topics("--list --bootstrap-server", dead);
            Run ignored = topics("--list --bootstrap-server", mute);
            Run served = topics("--list --bootstrap-server", dead + "," + mute + "," + CLUSTER.address(1));

            assertThat(served.exits(0).err()).isEmpty();
            assertThat(refused.exits(1).err()).hasLineCount(1).contains(dead, "Connection refused", "running there?");
            assertThat(ignored.exits(1).err()).hasLineCount(1).contains(mute, "timed out", "running there?");
            assertThat(refused.out() + ignored.out()).isEmpty();
        }
    }

    @Test
    void aMistakeGetsOneLineWithItsFix() throws IOException {
        assertThat(topics("--lst").exits(1).err()).hasLineCount(1).contains("'--lst'", "Did you mean --list?");
        assertThat(topics("--list --bootstrap-server localhost").exits(1).err())
                .hasLineCount(1)
                .contains("'localhost' is not of the form HOST:PORT");
        assertThat(topics("--zookeeper zk:2181/kafka --list").exits(1).err())
                .hasLineCount(1)
                .endsWith("kafka-topics.sh --bootstrap-server zk:9092 --list\n");
    }

    @Test
    void propertiesComeFromAFileAsWindowsSavesItAndASurplusOneIsNamed() throws IOException {
        Path file = Files.writeString(
                directory.resolve("client.properties"),
                "bootstrap.servers = " + CLUSTER.address(1) + " \r\nsecurity.protocol=TLS\r\nclient.idd=x",
                UTF_16);

        assertThat(topics("--list --command-config", file).exits(1).err())
                .hasLineCount(1)
                .contains("security.protocol must be plaintext");
        assertThat(topics("-list -command-config", file, "--command-property security.protocol=PLAINTEXT")
                        .exits(0)
                        .err())
                .isEqualTo("Warning: These properties have no effect: client.idd\n");
    }

    private Run topics(Object... words) throws IOException {
        return scripts.start("kafka-topics.sh", words);
    }
}
