package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Kills a leader, the controller and then all three nodes under a stock producer, and expects every record to be there. */
final class FailoverScenario {
    private static final String TOPIC = "numbers";
    private static final List<List<Integer>> LAYOUT = List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2));

    private final ProcessCluster cluster;
    private final StockClients clients;

    FailoverScenario(ProcessCluster cluster, StockClients clients) {
        this.cluster = cluster;
        this.clients = clients;
    }

    void run() throws Exception {
        clients.createTopic(TOPIC, Map.of("segment.bytes", "1048576"), LAYOUT);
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
