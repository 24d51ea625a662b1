package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class TransactionsScriptTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3, Map.of("transaction.state.log.num.partitions", "3"));

    @AutoClose
    StockData stock;

    @BeforeEach
    void restartStoppedNodes() {
        stock = new StockData(CLUSTER.start());
    }

    @Test
    void showsAnOpenTransactionAndTerminatesIt() throws Exception {
        stock.topic(new NewTopic("held", Map.of(0, List.of(1, 2))), 0);
        var producer = stock.beginTransaction("stuck", "held");
        var known = stock.admin
                .describeTransactions(List.of("stuck"))
                .description("stuck")
                .get();
        String id = String.valueOf(known.producerId());
        String coordinator = String.valueOf(known.coordinatorId());

        assertThat(cells(transactions("list --transactional-id-pattern st.*")))
                .containsExactly(
                        List.of("TransactionalId", "Coordinator", "ProducerId", "TransactionState"),
                        List.of("stuck", coordinator, id, "Ongoing"));
        assertThat(transactions("list --duration-filter 3600000 --json")
                        .exits(0)
                        .out())
                .isEqualTo("[]\n");
        assertThat(cells(transactions("describe --transactional-id stuck")).get(1))
                .startsWith(coordinator, "stuck", id, "0", "Ongoing", "600000")
                .endsWith("held-0");
        assertThat(cells(transactions("describe-producers --topic held --partition 0 --broker-id 2"))
                        .get(1))
                .startsWith(id, "0", "-1", "0")
                .endsWith("0");
        assertThat(transactions("describe-producers --topic held --partition 0 --broker-id 3")
                        .exits(1)
                        .err())
                .contains("Broker 3 has no replica");
        assertThat(cells(transactions("find-hanging --topic held --max-transaction-timeout 0")))
                .hasSize(1);

        transactions("forceTerminateTransaction --transactionalId stuck").exits(0);

        await().until(() -> stock.lastStableOffset("held", 0) == 2);
        assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);
    }

    @Test
    void findsAndAbortsATransactionThatNoCoordinatorKnows() throws Exception {
        stock.topic(new NewTopic("hung", Map.of(0, List.of(3))), 0);
        CLUSTER.stop(3);
        RecordBatch orphan = new BatchBuilder(Compression.NONE)
                .producer(777_777, (short) 4, 0)
                .transactional()
                .add(StockData.FIRST_TIMESTAMP, null, null, List.of())
                .build();
        orphan.stamp(0, 0);
        Path segment = CLUSTER.layout().logDirectory(3).resolve("hung-0/00000000000000000000.log");
        try (var file = FileChannel.open(segment, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            file.write(orphan.bytes());
        }
        CLUSTER.start();
        stock.beginTransaction("healthy", "hung");

        List<List<String>> found =
                cells(transactions("find-hanging --broker-id 3 --topic hung --max-transaction-timeout 0"));
        assertThat(found).hasSize(2);
        assertThat(found.get(1)).startsWith("hung", "0", "777777", "4", "-1", "0");
        transactions("abort --topic hung --partition 0 --producer-id 777777 --producer-epoch 3")
                .exits(1);
        assertThat(stock.lastStableOffset("hung", 0)).isZero();

        assertThat(transactions("abort --topic hung --partition 0 --start-offset 0")
                        .exits(0)
                        .err())
                .isEmpty();

        assertThat(stock.lastStableOffset("hung", 0)).isEqualTo(1);
        try (var admin = Admin.connect(CLUSTER.bootstrapServers())) {
            assertThat(admin.transactions().abortInPartition(new TopicPartition("hung", 0), 0))
                    .failsWithin(Scripts.TIMEOUT)
                    .withThrowableThat()
                    .withMessageContaining("No open transaction starts at offset 0");
        }
        assertThat(transactions("abort --topic hung --partition 0 --start-offset 1")
                        .exits(0)
                        .err())
                .contains("not hanging", "--transactionalId healthy");
        assertThat(stock.lastStableOffset("hung", 0)).isEqualTo(4);
    }

    @Test
    void namesWhatIsMissingInOneLine() throws IOException {
        assertThat(transactions("describe --transactional-id absent").exits(1).err())
                .hasLineCount(1)
                .contains("'absent' is not in use");
        assertThat(transactions("find-hanging --topic absent").exits(1).err())
                .hasLineCount(1)
                .contains("'absent' does not exist");
    }

    private static List<List<String>> cells(Run run) throws IOException {
        return run.exits(0)
                .out()
                .lines()
                .map(line -> List.of(line.split(" *\t")))
                .toList();
    }

    private Run transactions(String words) throws IOException {
        return scripts.start("kafka-transactions.sh", "--bootstrap-server", CLUSTER.bootstrapServers(), words);
    }
}
