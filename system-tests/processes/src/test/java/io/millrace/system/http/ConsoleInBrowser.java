package io.millrace.system.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.cluster.StockGroupMember;
import io.millrace.system.link.ClosedSource;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Walks the console of three real processes, by keyboard. Run by {@code -Pbrowser}; pictures go to target/screenshots. */
class ConsoleInBrowser {
    private static final String SCRIPT = "<script>document.title='run'</script>";
    private static final String IMAGE = "<img src=x onerror=alert(1)>";

    @TempDir
    Path directory;

    @AutoClose
    final HeadlessBrowser browser = new HeadlessBrowser();

    @Test
    void itShowsWhatHappensToTheCluster() throws Exception {
        ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
        try (var cluster = new ProcessCluster(
                        directory,
                        Map.of("offsets.topic.num.partitions", "3", "group.initial.rebalance.delay.ms", "0"));
                var clients = new StockClients(cluster.layout.bootstrapServers());
                var producer = clients.producer()) {
            cluster.start();
            clients.awaitBrokers(3);
            createTopics(clients);
            writer.scheduleAtFixedRate(() -> writeOrders(producer), 0, 50, MILLISECONDS);
            try (var billing =
                    new StockGroupMember(clients.with(Map.of("group.id", "billing", "client.id", IMAGE)), "orders")) {
                browser.open("http://" + cluster.layout.address(1) + "/");
                browser.awaitText("Healthy", "3 of 3", "Controller");
                await().atMost(StockClients.TIMEOUT).until(() -> !billing.values.isEmpty());
                walkTopics();
                browseRecords(clients);
                watchLagGrow(clients);
                walkTree();
                browser.follow("Overview");
                browser.eventually(() -> assertThat(
                                (Long) browser.run("return document.querySelector('.plot .line')?.points.length ?? 0"))
                        .isGreaterThan(15));
                assertThat(browser.text()).containsPattern("Records written [1-9][\\d,]*/s");
                browser.screenshot("overview");
                assertThat(browser.consoleErrors()).isEmpty();

                cluster.kill(3);
                seeTheLoss(clients);
            } finally {
                writer.shutdown();
                assertThat(writer.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            }
            assertThat((List<?>) browser.run("return performance.getEntriesByType('resource').map(each => each.name)"))
                    .isNotEmpty()
                    .allMatch(url -> url.toString().startsWith("http://" + cluster.layout.address(1) + "/console/"));
        }
    }

    @Test
    void withoutAQuorumNothingPassesForHealthy() throws Exception {
        try (var cluster = new ProcessCluster(directory)) {
            cluster.start();
            try (var clients = new StockClients(cluster.layout.bootstrapServers())) {
                clients.awaitBrokers(3);
                createTopics(clients);
            }
            browser.open("http://" + cluster.layout.address(1) + "/");
            browser.awaitText("Healthy", "3 of 3");

            cluster.kill(2);
            cluster.kill(3);
            seeThatLittleIsKnown();

            cluster.kill(1);
            browser.awaitText("This broker does not answer");
            assertThat(browser.text()).doesNotContain("of 3");
        }
    }

    @Test
    void theRecordBrowserShowsWhatWasAskedForAndMarksWhatItLeavesOut() throws Exception {
        try (var cluster = TestCluster.of(1).start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), Collections.nCopies(4, List.of(1)));
            clients.write("t", 0, List.of("zero-0", "zero-1"));
            clients.write("t", 3, List.of("three-0", "three-1"));
            browser.open("http://" + cluster.address(1) + "/#/topic?topic=t");
            browser.awaitText("Offsets 4");
            browser.follow("Browse records");
            browser.awaitText("zero-1");

            browser.tabTo("Partition");
            browser.type("3", Keys.TAB, "1", Keys.ENTER);
            browser.awaitText("Partition 3", "three-1");
            assertThat(browser.text()).doesNotContain("zero-", "three-0");
            browser.tabTo("Offset");
            browser.type("7", Keys.ENTER);
            browser.awaitText("has not reached offset 7");

            browser.tabTo("Partition");
            browser.type("0");
            browser.follow("Live tail");
            browser.awaitText("Partition 0", "Newest first", "zero-1");
            browser.follow("Pause");
            browser.awaitText("Paused. The page is as it was at");
            clients.write("t", 0, Collections.nCopies(60, "flood"));
            browser.follow("Resume");
            browser.awaitText("The tail has skipped records", "Skipped offsets 2 to 11");
            browser.run("scrollTo(0, document.body.scrollHeight)");
            browser.screenshot("skipped");

            browser.follow("Pause");
            clients.admin.deleteTopics(List.of("t")).all().get();
            clients.createTopic("t", Map.of(), List.of(List.of(1)));
            clients.write("t", 0, List.of("reborn"));
            browser.follow("Resume");
            browser.awaitText("deleted and created again", "reborn");
            assertThat(browser.text()).doesNotContain("flood", "zero-", "Skipped");
            browser.screenshot("recreated");
        }
    }

    @Test
    void itShowsTheObjectStoreAndTheRecordsInIt() throws Exception {
        Path store = directory.resolve("store");
        var settings = Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", "file://" + store,
                "backup.enable", "true",
                "log.retention.check.interval.ms", "100");
        try (var cluster = TestCluster.of(1, settings).start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic(
                    "t", Map.of("remote.storage.enable", "true", "local.retention.ms", "1"), List.of(List.of(1)));
            clients.write("t", 0, List.of("uploaded"));
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> clients.offset(new TopicPartition("t", 0), OffsetSpec.earliestLocal()) == 1);

            browser.open("http://" + cluster.address(1) + "/#/topic?topic=t");
            browser.awaitText("Offsets 1", "In the object store");
            browser.follow("Browse records");
            browser.awaitText("uploaded");
            browser.follow("Overview");
            browser.awaitText("Healthy", "Object store", "Working", "Latest backup");

            Files.move(store, directory.resolve("unmounted"));
            clients.write("t", 0, List.of("on disk"));
            browser.awaitText("cannot write to the object store", "Failing", "does not exist");
            browser.screenshot("store");
            assertThat(browser.consoleErrors()).isEmpty();
        }
    }

    @Test
    void itShowsALinkAndWhyItCannotCopy() throws Exception {
        try (var cluster = TestCluster.of(1).start()) {
            browser.open("http://" + cluster.address(1) + "/#/links");
            browser.awaitText("This cluster copies from no other.");

            String source = ClosedSource.linkTo(cluster);
            browser.awaitText(
                    ClosedSource.LINK,
                    "1 problem",
                    source,
                    "cannot be reached",
                    "None Unknown Unknown",
                    "No topic is copied.");
            browser.screenshot("links");
            assertTablesFit();
            assertThat(browser.consoleErrors()).isEmpty();
        }
    }

    @Test
    @SuppressWarnings("try") // The worker only has to hold its record.
    void itShowsAShareGroupAndWhatHoldsItUp() throws Exception {
        try (var cluster = TestCluster.of(1, Map.of("offsets.topic.num.partitions", "1"))
                        .start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            HeldUpQueue.createTopic(clients, "jobs", 1);
            try (var worker = HeldUpQueue.work(clients, "workers", "jobs")) {
                browser.open("http://" + cluster.address(1) + "/#/groups");
                browser.awaitText("workers share Stable jobs 1 3 4 h");
                browser.screenshot("share-groups");
                assertTablesFit();
                browser.follow("workers");
                browser.awaitText(
                        "Backlog 3",
                        "jobs 0 1 3 4 h 1 1 1",
                        "jobs-0 Held up",
                        HeldUpQueue.DEAD_LETTERS,
                        "worker 127.0.0.1");
                browser.screenshot("share-group");
                assertTablesFit();
            }
            HeldUpQueue.createDeadLetterTopic(clients);
            browser.awaitText("Backlog 2", "The group has no members.");
            browser.eventually(() -> assertThat(browser.text()).doesNotContain("Held up"));
            assertThat(browser.consoleErrors()).isEmpty();
        }
    }

    @Test
    void whatWasNotMeasuredIsNotDrawn() throws Exception {
        try (var cluster = TestCluster.of(1).start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(List.of(1)));
            browser.open("http://" + cluster.address(1) + "/");
            browser.awaitText("Records written 0/s");
            browser.follow("Groups");
            long leftMs = System.currentTimeMillis();
            clients.write("t", 0, Collections.nCopies(100, "unwatched"));
            try (var member =
                    new StockGroupMember(clients.with(Map.of("group.id", "idle", "enable.auto.commit", false)), "t")) {
                browser.awaitText("idle classic Stable t 1 Unknown Unknown");
                browser.follow("idle");
                browser.awaitText("Lag Unknown");
                browser.screenshot("no-commit");
                assertThat(member.values).isSubsetOf("unwatched");
            }
            await().atMost(StockClients.TIMEOUT).until(() -> System.currentTimeMillis() - leftMs > 7000);

            browser.follow("Overview");
            browser.awaitText("Records written 0/s");
            assertThat((Long) browser.run("return document.querySelector('.plot').querySelectorAll('.line').length"))
                    .isGreaterThan(1);
            assertThat(browser.run("return document.querySelector('.plot svg').ariaLabel"))
                    .isEqualTo("Records written, at most 0/s");
            browser.screenshot("gap");

            // To the page, a frozen broker is an answer that does not come.
            browser.run("window.fetch = () => new Promise(() => {})");
            browser.awaitText("Waiting for this broker. The page is as it was at");
            browser.screenshot("waiting");
        }
    }

    private static void createTopics(StockClients clients) throws Exception {
        clients.admin
                .createTopics(List.of(
                        new NewTopic("orders", 6, (short) 3).configs(Map.of("retention.ms", "86400000")),
                        new NewTopic("page-views", 24, (short) 3),
                        new NewTopic("payments", 12, (short) 3)))
                .all()
                .get();
        clients.createTopic("comments", Map.of("retention.ms", "-1"), List.of(List.of(1, 2)));
    }

    private static void writeOrders(KafkaProducer<String, String> producer) {
        long nowMs = System.currentTimeMillis();
        for (int i = 0; i < 25 + 10 * Math.sin(nowMs / 3000.0); i++) {
            producer.send(new ProducerRecord<>(
                    "orders", "customer-" + i, "{\"item\":\"flour\",\"sacks\":" + i + ",\"at\":" + nowMs + "}"));
        }
    }

    private void walkTopics() throws IOException {
        browser.follow("Topics");
        browser.awaitText("page-views In sync 24 3");
        browser.screenshot("topics");
        browser.type("/", "orde");
        browser.eventually(() -> assertThat(browser.text()).contains("orders").doesNotContain("payments"));
        browser.follow("orders");
        browser.awaitText("Partition 5 In sync", "retention.ms 86400000 This topic");
        browser.screenshot("topic");
        browser.follow("Browse records");
        browser.awaitText("{\"item\":\"flour\"");
        browser.follow("JSON");
        browser.awaitText("{ \"item\": \"flour\",");
        browser.screenshot("records");
    }

    private void browseRecords(StockClients clients) throws Exception {
        try (var producer = clients.producer()) {
            producer.send(new ProducerRecord<>("comments", 0, 1_000L, "first", "in 1970"))
                    .get();
            producer.send(new ProducerRecord<>("comments", 0, IMAGE, SCRIPT)).get();
        }
        browser.follow("Topics");
        browser.awaitText("comments");
        browser.follow("comments");
        browser.awaitText("Configs");
        browser.follow("Browse records");
        browser.awaitText("in 1970", SCRIPT, IMAGE);
        assertNoMarkup();
        browser.screenshot("script");

        browser.tabTo("Offset");
        browser.type("1", Keys.ENTER);
        browser.eventually(() -> assertThat(browser.text()).contains(SCRIPT).doesNotContain("in 1970"));
        browser.follow("Live tail");
        browser.awaitText("Newest first", "in 1970");
        clients.write("comments", 0, List.of("just in"));
        browser.awaitText("just in");
        browser.tabTo("Time, UTC");
        browser.run("document.activeElement.value = '2000-01-01T00:00'");
        browser.type(Keys.ENTER);
        browser.eventually(
                () -> assertThat(browser.text()).contains(SCRIPT, "just in").doesNotContain("in 1970"));

        browser.follow("1");
        browser.awaitText("Offset 1", "Headers It has none", SCRIPT);
        assertNoMarkup();
        browser.follow("Hex");
        browser.awaitText("000000 3c 73 63 72 69 70 74 3e");
        browser.screenshot("record");
    }

    private void watchLagGrow(StockClients clients) throws Exception {
        clients.admin
                .alterConsumerGroupOffsets(SCRIPT, Map.of(new TopicPartition("orders", 0), new OffsetAndMetadata(0)))
                .all()
                .get();
        browser.follow("Groups");
        browser.awaitText("billing classic Stable orders 1", SCRIPT + " classic Empty orders 0");
        assertNoMarkup();
        browser.screenshot("groups");
        browser.follow("billing");
        browser.awaitText("Client id", IMAGE);
        assertNoMarkup();

        browser.follow("Groups");
        browser.awaitText("All groups");
        browser.follow(SCRIPT);
        browser.awaitText("Lag in offsets");
        for (int i = 0; i < 3; i++) {
            long before = shownLag();
            browser.eventually(() -> assertThat(shownLag()).isGreaterThan(before));
        }
        browser.screenshot("group");
    }

    private long shownLag() {
        return Long.parseLong(browser.run("return document.querySelector('.figures dd').innerText")
                .toString()
                .replaceAll("\\D", ""));
    }

    private void walkTree() throws IOException {
        browser.follow("Metadata");
        for (String step : List.of("brokers", "topics", "orders", "partitions", "0", "state")) {
            browser.eventually(() -> assertThat((List<?>)
                            browser.run("return [...document.querySelectorAll('td a')].map(each => each.innerText)"))
                    .anyMatch(step::equals));
            browser.follow(step);
        }
        browser.awaitText("\"isr\": [");
        browser.screenshot("tree");
    }

    private void seeTheLoss(StockClients clients) throws Exception {
        browser.awaitText("Broker 3 is down", "2 of 3", "Silent");
        browser.screenshot("killed");
        browser.follow("Show them");
        browser.awaitText("Broker 3 Down", "orders");
        assertThat((Long) browser.run("return document.querySelectorAll('td .replica.behind').length"))
                .isEqualTo(6 + 24 + 12 + 3);
        browser.screenshot("replicas");

        // A move to the dead broker stays under way.
        clients.admin
                .alterPartitionReassignments(Map.of(
                        new TopicPartition("comments", 0), Optional.of(new NewPartitionReassignment(List.of(1, 3)))))
                .all()
                .get();
        browser.follow("Reassignments");
        browser.awaitText("comments 0", "1 of 2");
        browser.screenshot("moves");
    }

    private void seeThatLittleIsKnown() throws IOException {
        browser.follow("Topics");
        browser.awaitText("out of touch", "orders Unknown");
        assertThat(browser.text()).doesNotContain("In sync");
        browser.screenshot("topics-without-quorum");
        browser.follow("Replicas");
        browser.awaitText("Partitions on each broker");
        assertThat(browser.run("return document.querySelectorAll('td .replica:not(.unknown)').length"))
                .isEqualTo(0L);
        browser.screenshot("replicas-without-quorum");
        browser.follow("Overview");
        browser.awaitText("Brokers reached 1 of 3", "Under-replicated Unknown", "Offline Unknown", "2 No answer");
        assertThat(browser.run("return document.querySelectorAll('main .good').length"))
                .isEqualTo(0L);
        browser.screenshot("without-quorum");
    }

    private void assertTablesFit() {
        assertThat(
                        (List<?>)
                                browser.run(
                                        "return [...document.querySelectorAll('.scrolls')].map(each => each.scrollWidth - each.clientWidth)"))
                .isNotEmpty()
                .allMatch(Long.valueOf(0)::equals);
    }

    private void assertNoMarkup() {
        assertThat(browser.run("return document.querySelectorAll('main script, main img').length"))
                .isEqualTo(0L);
    }
}
