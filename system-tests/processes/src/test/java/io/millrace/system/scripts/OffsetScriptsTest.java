package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonParser;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class OffsetScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @AutoClose
    StockData stock;

    @BeforeEach
    void restartStoppedNodes() {
        stock = new StockData(CLUSTER.start());
    }

    @Test
    void getsOffsetsByBoundaryTimeAndRule() throws Exception {
        stock.topic("a", 3, 0, 1);
        stock.topic("ab", 2);

        assertThat(run("get-offsets", "--topic a").exits(0).out()).isEqualTo("a:0:3\na:1:0\na:2:1\n");
        assertThat(run("get-offsets", "--topic ab? --partitions 0,1 --time -2 --offsets 1 --max-wait-ms 1000")
                        .exits(0)
                        .out())
                .isEqualTo("a:0:0\na:1:0\nab:0:0\n");
        assertThat(run("get-offsets", "--topic-partitions a:-2,ab --time max-timestamp")
                        .exits(0)
                        .out())
                .isEqualTo("a:0:2\nab:0:1\n");
        assertThat(run("get-offsets", "--topic a --json --time " + (StockData.FIRST_TIMESTAMP + 1))
                        .exits(0)
                        .json())
                .isEqualTo(JsonParser.parseString("[{'topic':'a','partition':0,'offset':1}]"));
        assertThat(run("get-offsets", "--topic-partitions a:3-").exits(1).err())
                .hasLineCount(1)
                .contains("Could not match");
    }

    @Test
    void skipsAPartitionWithoutALeader() throws Exception {
        stock.topic(new NewTopic("halved", Map.of(0, List.of(1), 1, List.of(3))), 2, 2);
        CLUSTER.stop(3);
        await().until(() -> !CLUSTER.broker(1).metadata().image().isActive(3)
                && !CLUSTER.broker(2).metadata().image().isActive(3));

        Run run = run("get-offsets", "--topic halved").exits(0);

        assertThat(run.out()).isEqualTo("halved:0:2\n");
        assertThat(run.err()).contains("halved-1", "no leader");
    }

    @Test
    void deletesWhatItCanAndReportsEachPartition() throws Exception {
        stock.topic("cut", 5, 5, 5);
        Files.writeString(directory.resolve("plan.json"), """
                \uFEFF{"version": 1, "note": [{}], "partitions": [\r
                  {"topic": "cut", "partition": 0, "offset": 3},\r
                  {"offset": -1, "partition": "1", "topic": "cut"},\r
                  {"topic": "cut", "partition": 2, "offset": 6}]}""");

        assertThat(run("delete-records", "--offset-json-file plan.json")
                        .exits(0)
                        .out())
                .startsWith("""
                        Executing records delete operation
                        Records delete operation completed:
                        partition: cut-0\tlow_watermark: 3
                        partition: cut-1\tlow_watermark: 5
                        partition: cut-2\terror: OFFSET_OUT_OF_RANGE""");
        assertThat(List.of(stock.logStart("cut", 0), stock.logStart("cut", 1), stock.logStart("cut", 2)))
                .containsExactly(3L, 5L, 0L);
        assertThat(deleteRecords("{'partitions':[{'topic':'absent','partition':0,'offset':1}]}")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("'absent' does not exist");
    }

    @Test
    void deletesNothingIfAnyOfThePlanIsInDoubt() throws Exception {
        stock.topic("kept", 5, 5);
        String start = "{'partitions':[{'topic':'kept','partition':0,'offset':3},";
        var mistakes = Map.of(
                "{'topic':'kept','partition':0,'offset':4}]}", "names kept-0 twice",
                "{'topic':'kept','offset':4}]}", "partitions[1] has no \"partition\"",
                "{'topic':'kept','partition':1,'offset':1,'offset':4}]}", "partitions[1].offset is given twice",
                "{'topic':'kept','partition':1,'offset':1.5}]}", "must be a whole number",
                "{'topic':'kept','partition':1,'offset':1}],'version':2}", "version must be 1",
                "\n]}", "not valid JSON at line 2");
        for (var each : mistakes.entrySet()) {
            assertThat(deleteRecords(start + each.getKey()).exits(1).err())
                    .hasLineCount(1)
                    .contains(each.getValue());
        }
        assertThat(stock.logStart("kept", 0)).isZero();
    }

    private Run deleteRecords(String plan) throws IOException {
        Files.writeString(directory.resolve("plan.json"), plan.replace('\'', '"'));
        return run("delete-records", "--offset-json-file plan.json");
    }

    private Run run(String tool, String words) throws IOException {
        return scripts.start("kafka-" + tool + ".sh", "--bootstrap-server", CLUSTER.bootstrapServers(), words);
    }
}
