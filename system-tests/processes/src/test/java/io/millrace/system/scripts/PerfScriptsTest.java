package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class PerfScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.of(1, Map.of("auto.create.topics.enable", "false", "group.initial.rebalance.delay.ms", "0"));

    private static final String SUMMARY =
            " sent, N records/sec \\(N MB/sec\\), N ms avg latency, N ms max latency, N ms 50th, N ms 95th, N ms 99th, N ms 99.9th."
                    .replace("N", "[\\d.]+");

    @BeforeEach
    void useAGermanLocale() {
        // Numbers keep their points in a language that writes commas.
        scripts.environment.put("KAFKA_OPTS", "-Duser.language=de");
    }

    @Test
    void aThrottledRunReportsItsIntervalsItsTotalAndItsSteadyState() throws IOException {
        create("paced");
        List<String> lines = run(
                        "producer-perf-test",
                        "--topic paced --num-records 300 --throughput 500 --record-size 10 --warmup-records 100",
                        "--reporting-interval 100 --command-property acks=1 linger.ms=0")
                .exits(0)
                .out()
                .lines()
                .toList();

        assertThat(lines).anyMatch(line -> line.matches("\\d+ records sent, .* ms max latency\\."));
        String total = lines.get(lines.size() - 2);
        assertThat(total).matches("300 records" + SUMMARY);
        assertThat(Double.parseDouble(total.split(" ", -1)[3])).isLessThan(505);
        assertThat(lines.get(lines.size() - 1)).matches("200 steady state records" + SUMMARY);
    }

    @Test
    void keysAndPayloadsArriveInTransactions() throws IOException {
        create("keyed");
        Path file = Files.writeString(directory.resolve("payloads"), "\uFEFF茶\r\n茶");
        String common = "--topic keyed --num-records 3 --throughput -1";
        run(
                        "producer-perf-test",
                        common,
                        "--payload-monotonic --key-distribution range --record-key-range 2 --transaction-duration-ms 1")
                .exits(0);
        assertThat(run("producer-perf-test", common, "--print-metrics --payload-file " + file)
                        .exits(0)
                        .out())
                .contains("Number of records read: 2", "record-send-total:{client-id=perf-producer-client} : 3.000");

        assertThat(run(
                                "console-consumer",
                                "--topic keyed --from-beginning --max-messages 6 --isolation-level read_committed",
                                "--property print.key=true")
                        .exits(0)
                        .out())
                .isEqualTo("0\t0\n1\t1\n0\t2\n" + "null\t茶\n".repeat(3));
        try (var admin = Admin.connect(CLUSTER.bootstrapServers())) {
            assertThat(admin.transactions().list().join().toString()).contains("performance-producer-");
        }
    }

    @Test
    void theConsumerReportsItsTotalOrItsIntervalsAndSaysWhenItRanDry() throws IOException {
        create("read");
        run("producer-perf-test", "--topic read --num-records 1024 --throughput -1 --record-size 1024")
                .exits(0);
        Run total = run("consumer-perf-test", "--topic read --messages 1024 --fetch-size 100000 --threads 1");
        Run dry = run(
                "consumer-perf-test",
                "--include re.d --num-records 2000 --timeout 3000 --group dry --hide-header --date-format yyyy",
                "--show-detailed-stats --reporting-interval 1");

        String date = "[\\d-]{10} [\\d:]{12}";
        String rates = "\\d+\\.\\d{4}, 1024, N, \\d+, \\d+, N, N".replace("N", "\\d+\\.\\d{4}");
        assertThat(total.exits(0).out().lines())
                .satisfiesExactly(
                        headings ->
                                assertThat(headings).startsWith("start.time, end.time, data.consumed.in.MB, MB.sec,"),
                        figures -> assertThat(figures).matches(date + ", " + date + ", 1\\.0000, " + rates));
        List<String> lines = dry.exits(0).out().lines().toList();
        assertThat(lines.get(0)).matches("\\d{4}, 0, .*");
        assertThat(lines.get(lines.size() - 2)).startsWith("WARNING: Exiting before");
        assertThat(lines.get(lines.size() - 1)).matches("\\d{4}, 0, 1\\.0000, " + rates);
    }

    @Test
    void aFailureGetsOneLineAndAnExitCode() throws IOException {
        create("small");
        String load = "--num-records 5 --throughput -1 --record-size 2000000 --topic";
        Run tooLarge = run("producer-perf-test", load, "small");
        Run missing = run("producer-perf-test", load, "absent");

        assertThat(tooLarge.exits(1).err()).hasLineCount(1).contains("0 of 5", "max.request.size");
        assertThat(missing.exits(1).err()).hasLineCount(1).contains("'absent' does not exist", "--create");
        assertThat(run("console-producer", "--topic absent")
                        .type("line\n")
                        .awaitOutput("--create")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("Gave up at line 1");
    }

    private Run run(String tool, String... words) throws IOException {
        return scripts.start(
                "kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private static void create(String topic) {
        try (var admin = Admin.connect(CLUSTER.bootstrapServers())) {
            admin.topics().create(NewTopic.named(topic)).join();
        }
    }
}
