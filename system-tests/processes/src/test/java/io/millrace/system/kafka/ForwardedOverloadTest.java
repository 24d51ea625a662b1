package io.millrace.system.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Readers at a broker that does not lead their partition, and so has to take the records from one that does. */
@Tag("slow")
class ForwardedOverloadTest {
    @Test
    void oneRecordReachesManyWaitingReadersOfASmallBroker(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception {
        try (var cluster = new ProcessCluster(directory, 2, Map.of());
                var clients = new StockClients(cluster.layout.bootstrapServers());
                var readers = new RawClients(cluster.layout.address(2))) {
            cluster.setHeap("128m");
            cluster.start();
            clients.awaitBrokers(2);
            clients.createTopic("t", Map.of(), List.of(List.of(1)));
            clients.write("t", 0, List.of("first"));
            var request = FetchRequest.newBuilder()
                    .setTopic("t")
                    .setOffset(1)
                    .setMaxWaitMs(600_000)
                    .build();
            readers.add(400, RawClients.grpc(RecordServiceGrpc.getFetchMethod(), request, 1), RawClients.Pace.GREEDY);
            await().atMost(StockClients.TIMEOUT).until(() -> readers.countWith(1) == 400);

            clients.write("t", 0, List.of("x".repeat(900_000)));

            await().atMost(StockClients.TIMEOUT).until(() -> readers.countWith(900_000) == 400);
            assertThat(cluster.crashed()).isEmpty();
        }
    }
}
