package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import io.millrace.client.admin.Admin;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.SupportBundle;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A debugger suspends one shard of a real process, whose other threads go on. */
@Tag("slow")
class StuckShardTest {
    private static final int STUCK = 3;

    @Test
    void aBrokerWithAStuckShardLosesLeadershipAndStillStops(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory);
                var clients = new StockClients(cluster.layout.address(1).toString())) {
            int debugPort = FreePorts.next();
            cluster.setJvmOptions(STUCK, debuggerOn(debugPort));
            cluster.start();
            clients.awaitBrokers(3);
            clients.createTopic("t", Map.of(), List.of(List.of(STUCK, 1, 2), List.of(STUCK, 2, 1)));
            clients.write("t", 0, List.of("before"));

            assertThat(readinessOf(cluster)).isEqualTo(200);
            ThreadReference shard = firstShard(debugPort);

            shard.suspend();
            await().atMost(Duration.ofSeconds(10)).until(() -> isLedElsewhere(cluster));
            for (int probe = 0; probe < 4; probe++) {
                assertThat(readinessOf(cluster)).isEqualTo(503);
            }
            assertThat(cluster.output(STUCK)).contains(shard.name() + " has been stuck", "SingleThreadEventExecutor");
            clients.write("t", 0, List.of("meanwhile"));

            shard.resume();
            clients.awaitFullIsr("t");
            await().until(() -> readinessOf(cluster) == 200);

            shard.suspend();
            assertThat(cluster.stop(STUCK)).isEqualTo(70);
            assertThat(cluster.output(STUCK)).contains("A shard is stuck, so the logs were not closed");
            cluster.start();
            clients.awaitFullIsr("t");
            assertThat(clients.read("t", 0)).containsExactly("before", "meanwhile");
        }
    }

    @Test
    void aSupportBundleShowsWhereTheOnlyBrokerIsStuck(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory, 1, Map.of("num.network.threads", "1", "num.shards", "1"));
                var scripts = new Scripts(directory)) {
            int debugPort = FreePorts.next();
            cluster.setJvmOptions(1, debuggerOn(debugPort));
            cluster.start();
            await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("is ready"));
            ThreadReference shard = firstShard(debugPort);
            shard.suspend();
            await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("has been stuck"));

            var bundle = SupportBundle.collect(
                    scripts, directory.resolve("bundle.zip"), "--bootstrap-server", cluster.layout.address(1));

            assertThat(bundle.text("node-1/node.txt")).contains("stuckShards=1");
            assertThat(bundle.text("node-1/threads.txt")).containsPattern(shard.name() + ".*\\(suspended\\)");
            assertThat(bundle.text("node-1/log.txt")).contains(shard.name() + " has been stuck");
            assertThat(bundle.text("node-1/metrics.txt")).contains("millrace_stuck_shards 1");
            assertThat(bundle.text("summary.txt")).contains("cluster/health.txt: No answer in time");

            // A client that connects meanwhile is refused, and is served once the shard runs again.
            try (var admin = Admin.connect(cluster.layout.bootstrapServers())) {
                assertThatThrownBy(admin.operations()
                                .describeNode(cluster.layout.bootstrapServers(), StockClients.TIMEOUT)::join)
                        .hasMessageContaining("stuck shard");
                shard.resume();
                assertThat(admin.cluster().describe().join().getAnsweringBrokerId())
                        .isOne();
            }
        }
    }

    @Test
    void aNodeWhoseControllerIsStuckStopsWithItsStack(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory, 1, Map.of())) {
            int debugPort = FreePorts.next();
            cluster.setJvmOptions(1, debuggerOn(debugPort));
            cluster.start();
            await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("is ready"));

            attach(debugPort).allThreads().stream()
                    .filter(thread -> thread.name().startsWith("millrace-controller"))
                    .forEach(ThreadReference::suspend);

            await().atMost(StockClients.TIMEOUT).until(() -> cluster.crashed().contains(1));
            assertThat(cluster.stop(1)).isEqualTo(70);
            assertThat(cluster.output(1)).contains("has been stuck", "The controller is stuck");
        }
    }

    /** Asks node 1 directly, since an Admin client might send its request to the stuck shard. */
    private static boolean isLedElsewhere(ProcessCluster cluster) throws IOException {
        try (var wire = new RawKafkaConnection(cluster.layout.address(1))) {
            var reply = wire.call(new MetadataRequestData().setTopics(null), 12, MetadataResponseData.class);
            return reply.topics().find("t").partitions().stream()
                    .allMatch(each -> each.leaderId() == 1 || each.leaderId() == 2);
        }
    }

    /** On a new connection each time, as a load balancer asks. */
    private static int readinessOf(ProcessCluster cluster) throws IOException {
        var probe = (HttpURLConnection) URI.create("http://" + cluster.layout.address(STUCK) + "/health/ready")
                .toURL()
                .openConnection();
        probe.setRequestProperty("Connection", "close");
        probe.setReadTimeout((int) StockClients.TIMEOUT.toMillis());
        return probe.getResponseCode();
    }

    private static String debuggerOn(int port) {
        return "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:" + port;
    }

    private static ThreadReference firstShard(int debugPort) throws Exception {
        return attach(debugPort).allThreads().stream()
                .filter(thread -> thread.name().startsWith("millrace-shard"))
                .findFirst()
                .orElseThrow();
    }

    private static VirtualMachine attach(int port) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(each -> each.transport().name().equals("dt_socket"))
                .findFirst()
                .orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(Integer.toString(port));
        return connector.attach(arguments);
    }
}
