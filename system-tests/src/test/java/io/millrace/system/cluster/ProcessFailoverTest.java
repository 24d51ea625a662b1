package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Three real processes, killed under a stock producer. A failed run keeps its folder, with the nodes' logs. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ProcessFailoverTest {
    private static final String TOPIC = "numbers";
    private static final List<List<Integer>> LAYOUT = List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2));

    private ProcessCluster cluster;
    private Clients clients;

    @BeforeEach
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        cluster = new ProcessCluster(folder);
        cluster.start();
        clients = new Clients(cluster.layout.bootstrapServers());
        clients.awaitBrokers(3);
        clients.createTopic(TOPIC, Map.of("segment.bytes", "1048576"), LAYOUT);
    }

    @AfterEach
    void stop() {
        cluster.close();
        clients.close();
    }

    @Test
    void killingALeaderThenTheControllerAndThenAllCostsNoRecord() throws Exception {
        try (var writer = new SteadyWriter(clients, TOPIC, LAYOUT.size())) {
            writer.awaitProgress();
            int controller = clients.controller();
            int leader = clients.partitions(TOPIC).stream()
                    .map(each -> each.leader().id())
                    .filter(id -> id != controller)
                    .findAny()
                    .orElseThrow();
            cluster.kill(leader);
            writer.awaitProgress();
            restore();

            cluster.kill(clients.controller());
            writer.awaitProgress();
            restore();

            assertThat(cluster.stop(clients.controller())).isZero();
            writer.awaitProgress();
            restore();

            cluster.layout.nodeIds().forEach(cluster::kill);
            restore();
            writer.awaitProgress();
            writer.finishAndVerify(clients, TOPIC);
        }
    }

    private void restore() throws IOException {
        cluster.start();
        clients.awaitFullIsr(TOPIC);
    }
}
