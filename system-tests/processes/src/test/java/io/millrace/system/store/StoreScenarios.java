package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.remote.store.ObjectStore;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tiering, backups and restores as stock clients and the commands see them, on any back end. */
abstract class StoreScenarios {
    static final TopicPartition PARTITION = new TopicPartition("t", 0);
    static final List<String> VALUES =
            IntStream.range(0, 400).mapToObj(i -> i + "x".repeat(10_000)).toList();
    private static final Map<String, String> TIERED =
            Map.of("remote.storage.enable", "true", "segment.bytes", "1048576", "local.retention.bytes", "1");

    @TempDir
    Path directory;

    private final List<AutoCloseable> resources = new ArrayList<>();
    TestCluster cluster;
    StockClients clients;

    abstract String url();

    /** The settings that reach the back end, apart from the URL. */
    abstract Map<String, String> accessSettings();

    /** The store at {@link #url}, for the test's own use. */
    abstract ObjectStore openStore();

    abstract void beginOutage() throws IOException;

    abstract void endOutage() throws IOException;

    @AfterEach
    void stop() throws Exception {
        while (!resources.isEmpty()) {
            resources.remove(resources.size() - 1).close();
        }
    }

    @Test
    void recordsThatLeftTheDiskAreReadAndDeletionsReachTheStore() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();

        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
        assertThat(offset(OffsetSpec.forTimestamp(0))).isZero();
        int stored = segmentObjects();
        clients.admin
                .deleteRecords(Map.of(PARTITION, RecordsToDelete.beforeOffset(150)))
                .all()
                .get();
        assertThat(offset(OffsetSpec.earliest())).isEqualTo(150);
        await().atMost(StockClients.TIMEOUT).until(() -> segmentObjects() < stored);
        clients.admin.deleteTopics(List.of("t")).all().get();
        await().atMost(StockClients.TIMEOUT).until(() -> segmentObjects() == 0);
    }

    @Test
    void aNewReplicaCopiesOnlyWhatTheStoreLacksAndThenServesAll() throws Exception {
        startTiered(2, Map.of());
        awaitTiering();

        clients.admin
                .alterPartitionReassignments(Map.of(PARTITION, Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all()
                .get();
        await().atMost(StockClients.TIMEOUT)
                .until(() -> clients.partitions("t").get(0).replicas().size() == 1
                        && clients.partitions("t").get(0).leader().id() == 2);

        assertThat(offset(OffsetSpec.earliestLocal())).isPositive();
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void anOutageStopsNoWriteAndIsReported() throws Exception {
        start(1, Map.of());
        millrace("store check", cluster).exits(0);
        beginOutage();
        fill();

        await().atMost(StockClients.TIMEOUT)
                .until(() -> metric("millrace_remote_upload_lag_bytes") > 0
                        && metric("millrace_remote_errors_total{operation=\"upload\"}") > 0);
        assertThat(millrace("store check", cluster).exits(1).out()).contains("Broker 1: ");
        assertThat(millrace("doctor", cluster).exits(1).out()).contains("cannot write to the object store");
        assertThat(offset(OffsetSpec.earliestLocal())).isZero();

        endOutage();
        awaitTiering();
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void aClusterIsRestoredFromTheStoreAloneIntoASmallerOne() throws Exception {
        startTiered(3, Map.of("backup.enable", "true"));
        clients.createTopic("plain", Map.of(), List.of(List.of(3, 2, 1)));
        clients.write("plain", 0, List.of("early"));
        clients.admin
                .alterConsumerGroupOffsets("g", Map.of(PARTITION, new OffsetAndMetadata(7)))
                .all()
                .get();
        millrace("backup now", cluster).exits(0);
        clients.write("plain", 0, List.of("after the cut"));
        stop();

        TestCluster target = keep(TestCluster.of(1, accessSettings()).start());
        millrace("restore --from " + url(), target).exits(0);
        StockClients restored = keep(new StockClients(target.bootstrapServers()));

        assertThat(restored.read("t", 0)).isEqualTo(VALUES);
        assertThat(restored.read("plain", 0)).containsExactly("early");
        assertThat(restored.admin
                        .listConsumerGroupOffsets("g")
                        .partitionsToOffsetAndMetadata()
                        .get())
                .hasEntrySatisfying(
                        PARTITION, committed -> assertThat(committed.offset()).isEqualTo(7));
        assertThat(millrace("restore --from " + url(), target).exits(1).err()).contains("Nothing is restored");
    }

    @Test
    void anotherClustersPrefixIsRefusedAndLeftAlone() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();
        stop();
        int stored = segmentObjects();

        start(1, Map.of("remote.storage.sweep.interval.ms", "100"));
        fill();

        assertThat(millrace("store check", cluster).exits(1).out()).contains("belongs to another cluster");
        assertThat(millrace("store claim", cluster).exits(1).err()).contains("belongs to another cluster");
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
        assertThat(segmentObjects()).isEqualTo(stored);
    }

    private void startTiered(int nodes, Map<String, String> more) throws Exception {
        start(nodes, more);
        fill();
    }

    private void start(int nodes, Map<String, String> more) {
        var settings = new HashMap<>(accessSettings());
        settings.putAll(Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", url(),
                "log.retention.check.interval.ms", "100"));
        settings.putAll(more);
        cluster = keep(TestCluster.of(nodes, settings).start());
        clients = keep(new StockClients(cluster.bootstrapServers()));
    }

    private void fill() throws Exception {
        clients.createTopic("t", TIERED, List.of(List.of(1)));
        clients.write("t", 0, VALUES);
    }

    private void awaitTiering() {
        await().atMost(StockClients.TIMEOUT).until(() -> offset(OffsetSpec.earliestLocal()) >= 300);
    }

    private long offset(OffsetSpec spec) throws Exception {
        return clients.admin
                .listOffsets(Map.of(PARTITION, spec))
                .partitionResult(PARTITION)
                .get()
                .offset();
    }

    private int segmentObjects() throws IOException {
        try (ObjectStore store = openStore()) {
            return (int) store.list("").stream()
                    .filter(object -> object.key().contains("/segments/"))
                    .count();
        }
    }

    private double metric(String series) throws Exception {
        var request = HttpRequest.newBuilder(URI.create("http://" + cluster.address(1) + "/metrics"))
                .version(HttpClient.Version.HTTP_1_1)
                .build();
        return HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.ofLines())
                .body()
                .filter(line -> line.startsWith(series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .sum();
    }

    private Scripts.Run millrace(String words, TestCluster on) throws IOException {
        return keep(new Scripts(directory)).start("millrace", words, "--bootstrap-server", on.bootstrapServers());
    }

    private <T extends AutoCloseable> T keep(T resource) {
        resources.add(resource);
        return resource;
    }
}
