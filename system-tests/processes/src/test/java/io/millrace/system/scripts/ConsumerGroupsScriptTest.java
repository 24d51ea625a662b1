package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ConsumerGroupsScriptTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.of(3, Map.of("offsets.topic.num.partitions", "3", "group.initial.rebalance.delay.ms", "0"));

    @AutoClose
    StockData stock;

    @BeforeEach
    void restartStoppedNodes() {
        stock = new StockData(CLUSTER.start());
    }

    @Test
    void describesLagMembersAndStateInKafkasColumns() throws Exception {
        stock.topic("read", 5, 5);
        stock.topic("unread", 4);
        stock.commit("old", "read", 1);
        stock.commit("old", "unread", 3);
        stock.join("old", "read", Map.of("client.id", "c1", "group.instance.id", "i1"));
        stock.join("new", "read", Map.of("client.id", "c2", "group.protocol", "consumer"));

        assertThat(withoutMemberIds(groups("--describe --group old"))).isEqualTo("""

                GROUP           TOPIC           PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG             CONSUMER-ID                             HOST            CLIENT-ID
                old             read            0          1               5               4               ID /127.0.0.1      c1
                old             read            1          -               5               -               ID /127.0.0.1      c1
                old             unread          0          3               4               1               -                                       -               -
                """);
        assertThat(words(withoutMemberIds(groups("--describe --group old --group new --members --verbose"))))
                .containsExactly(
                        "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT",
                        "new ID /127.0.0.1 c2 2 " + epochOf("new") + " read:0,1 " + epochOf("new") + " read:0,1",
                        "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT",
                        "old ID i1 /127.0.0.1 c1 2 - read:0,1 - -");
        int coordinator = stock.admin
                .describeConsumerGroups(List.of("old"))
                .all()
                .get()
                .get("old")
                .coordinator()
                .id();
        assertThat(words(groups("--describe --group old --state").exits(0).out()))
                .containsExactly(
                        "GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS",
                        "old " + CLUSTER.address(coordinator) + " (" + coordinator + ") range Stable 1");
        assertThat(words(
                        groups("--list --state stable --type CONSUMER").exits(0).out()))
                .containsExactly("GROUP TYPE STATE", "new Consumer Stable");

        Run json = groups("--describe --group old --group absent --json").exits(1);
        var old = json.json().getAsJsonArray().get(0).getAsJsonObject();
        assertThat(old.getAsJsonArray("offsets")
                        .get(0)
                        .getAsJsonObject()
                        .get("lag")
                        .getAsInt())
                .isEqualTo(4);
        assertThat(json.err()).hasLineCount(1).contains("absent not found");
    }

    @Test
    void resetsToEachScenarioWithinTheLog() throws Exception {
        stock.topic("scenes", 10, 0);
        stock.commit("scenes", "scenes", 6);
        stock.admin
                .deleteRecords(Map.of(new TopicPartition("scenes", 0), RecordsToDelete.beforeOffset(2)))
                .all()
                .get();
        var expected = Map.of(
                "--to-earliest",
                2,
                "--to-latest --dry-run",
                10,
                "--to-current",
                6,
                "--to-offset 1",
                2,
                "--shift-by " + Long.MAX_VALUE,
                10,
                "--to-datetime 2023-11-14T22:13:24.500",
                5,
                "--to-datetime 2023-11-14T23:13:23.000+01:00",
                3,
                "--by-duration P36500D",
                2);
        scripts.environment.put("TZ", "Asia/Tokyo");
        for (var each : expected.entrySet()) {
            assertThat(words(groups("--reset-offsets --group scenes --all-topics", each.getKey())
                            .exits(0)
                            .out()))
                    .as(each.getKey())
                    .containsExactly("GROUP TOPIC PARTITION NEW-OFFSET", "scenes scenes 0 " + each.getValue());
        }
        assertThat(groups("--reset-offsets --group scenes --topic scenes --shift-by -1 --execute")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("scenes-1", "no committed offset");
        assertThat(groups("--reset-offsets --group scenes --topic scenes --topic absent --to-latest --execute")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("'absent' does not exist");
        assertThat(stock.committed("scenes")).isEqualTo(Map.of("scenes-0", 6L));

        groups("--reset-offsets --group scenes --topic scenes:0 --shift-by -3 --execute")
                .exits(0);
        groups("--reset-offsets --group unborn --topic scenes --by-duration PT1H --execute")
                .exits(0);

        assertThat(stock.committed("scenes")).isEqualTo(Map.of("scenes-0", 3L));
        assertThat(stock.committed("unborn")).isEqualTo(Map.of("scenes-0", 10L, "scenes-1", 0L));
    }

    @Test
    void restoresWhatItExportedAfterASpreadsheetHasSavedIt() throws Exception {
        String odd = "a,\"b\"";
        stock.topic("saved", 10);
        stock.commit(odd, "saved", 4);
        stock.commit("plain", "saved", 7);
        String both = "--reset-offsets --group plain --group " + odd;
        String exported =
                groups(both, "--all-topics --to-current --export").exits(0).out();
        assertThat(exported).isEqualTo("\"a,\"\"b\"\"\",saved,0,4\nplain,saved,0,7\n\n");
        stock.commit(odd, "saved", 0);
        stock.commit("plain", "saved", 0);

        Files.writeString(directory.resolve("cut.csv"), exported + "saved,0\n");
        assertThat(groups(both, "--from-file cut.csv --execute").exits(1).err())
                .hasLineCount(1)
                .contains("line 4");
        assertThat(stock.committed("plain")).isEqualTo(Map.of("saved-0", 0L));

        Files.writeString(
                directory.resolve("both.csv"),
                "\uFEFFGroup,Topic,Partition,Offset\r\n" + exported.replace("\n", ",\r\n"));
        groups(both, "--from-file both.csv --execute").exits(0);
        assertThat(stock.committed(odd)).isEqualTo(Map.of("saved-0", 4L));
        assertThat(stock.committed("plain")).isEqualTo(Map.of("saved-0", 7L));

        Files.writeString(directory.resolve("one.csv"), "saved, 0, 99", StandardCharsets.UTF_16);
        assertThat(groups("--reset-offsets --group plain --from-file one.csv --execute --export")
                        .exits(0)
                        .out())
                .isEqualTo("saved,0,10\n\n");
        assertThat(stock.committed("plain")).isEqualTo(Map.of("saved-0", 10L));
    }

    @Test
    void leavesAnActiveGroupAloneAndExitsAsKafkaDoes() throws Exception {
        stock.topic("held", 3);
        stock.topic("dropped", 3);
        stock.commit("busy", "held", 1);
        stock.commit("busy", "dropped", 1);
        stock.commit("idle", "held", 2);
        stock.join("busy", "held", Map.of());

        assertThat(words(groups("--reset-offsets --group busy --group idle --topic held --to-latest --execute")
                        .exits(0)
                        .out()))
                .containsExactly(
                        "Error: Assignments can only be reset if the group 'busy' is inactive, but the current state is Stable.",
                        "GROUP TOPIC PARTITION NEW-OFFSET",
                        "idle held 0 3");
        assertThat(words(groups("--delete-offsets --group busy --topic held --topic dropped:0")
                        .exits(0)
                        .out()))
                .contains("TOPIC PARTITION STATUS", "dropped 0 Successful")
                .anyMatch(line -> line.startsWith("held 0 Error: GROUP_SUBSCRIBED_TO_TOPIC"));
        groups("--delete --group idle --dry-run").exits(1);
        assertThat(groups("--delete --group busy --group idle").exits(0).out())
                .contains(
                        "* Group 'busy' could not be deleted due to: NON_EMPTY_GROUP: The group is not empty.",
                        "deleted successfully: 'idle'");

        assertThat(stock.committed("busy")).isEqualTo(Map.of("held-0", 1L));
        assertThat(groups("--list").exits(0).out().lines())
                .contains("busy")
                .doesNotContain("idle")
                .isSorted();
    }

    @Test
    void describesAPartitionWithoutALeaderButDoesNotResetIt() throws Exception {
        stock.topic(new NewTopic("halved", Map.of(0, List.of(1), 1, List.of(3))), 3, 3);
        stock.commit("halved", "halved", 1, 1);
        CLUSTER.stop(3);
        await().until(() -> !CLUSTER.broker(1).metadata().image().isActive(3)
                && !CLUSTER.broker(2).metadata().image().isActive(3));

        Run described = groups("--describe --group halved").exits(0);
        assertThat(words(described.out())).endsWith("halved halved 0 1 3 2 - - -", "halved halved 1 1 - - - - -");
        assertThat(described.err()).contains("has no active members");
        assertThat(groups("--reset-offsets --group halved --all-topics --to-latest --execute")
                        .exits(1)
                        .err())
                .contains("halved-1 has no leader");
        assertThat(stock.committed("halved")).isEqualTo(Map.of("halved-0", 1L, "halved-1", 1L));
    }

    @Test
    void checksAPatternWithoutABroker() throws IOException {
        assertThat(scripts.start("kafka-consumer-groups.sh", "--validate-regex t.*")
                        .exits(0)
                        .out())
                .isEqualTo("The regular expression `t.*` is valid.\n");
        assertThat(scripts.start("millrace", "consumer-groups --validate-regex t(?=x)")
                        .exits(0)
                        .out())
                .startsWith("The regular expression `t(?=x)` is invalid: ");
    }

    private int epochOf(String group) throws Exception {
        return stock.admin
                .describeConsumerGroups(List.of(group))
                .all()
                .get()
                .get(group)
                .groupEpoch()
                .orElseThrow();
    }

    private static String withoutMemberIds(Run run) throws IOException {
        return run.exits(0).out().replaceAll("\\S{22,}(?= +(i1 +)?/127)", "ID");
    }

    private static List<String> words(String table) {
        return table.lines()
                .filter(line -> !line.isEmpty())
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }

    private Run groups(String... words) throws IOException {
        return scripts.start(
                "kafka-consumer-groups.sh", "--bootstrap-server", CLUSTER.bootstrapServers(), String.join(" ", words));
    }
}
