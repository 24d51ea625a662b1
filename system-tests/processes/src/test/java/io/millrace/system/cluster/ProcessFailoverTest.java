package io.millrace.system.cluster;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Three real processes, killed under a stock producer. A failed run keeps its directory, with the nodes' logs. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ProcessFailoverTest {
    @Test
    void killingALeaderThenTheControllerAndThenAllCostsNoRecord(
            @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory);
                var clients = new StockClients(cluster.layout.bootstrapServers())) {
            cluster.start();
            clients.awaitBrokers(3);
            new FailoverScenario(cluster, clients).run();
        }
    }
}
