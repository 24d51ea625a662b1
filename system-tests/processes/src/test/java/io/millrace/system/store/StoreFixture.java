package io.millrace.system.store;

import static org.awaitility.Awaitility.await;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.SegmentName;
import io.millrace.remote.store.DirectoryStore;
import io.millrace.remote.store.ObjectStore;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A cluster with an object store, which is a directory unless a subclass has another. */
abstract class StoreFixture {
    static final TopicPartition PARTITION = new TopicPartition("t", 0);
    static final List<String> VALUES =
            IntStream.range(0, 400).mapToObj(i -> i + "x".repeat(10_000)).toList();
    static final Map<String, String> TIERED =
            Map.of("remote.storage.enable", "true", "segment.bytes", "1048576", "local.retention.bytes", "1");

    @TempDir
    Path directory;

    private final List<AutoCloseable> resources = new ArrayList<>();
    TestCluster cluster;
    StockClients clients;

    @AfterEach
    void stop() throws Exception {
        while (!resources.isEmpty()) {
            resources.remove(resources.size() - 1).close();
        }
    }

    String url() {
        return "file://" + root();
    }

    /** The settings that reach the back end, apart from the URL. */
    Map<String, String> accessSettings() {
        return Map.of();
    }

    /** The store at {@link #url}, for the test's own use. */
    ObjectStore openStore() {
        return new DirectoryStore(root());
    }

    Path root() {
        return directory.resolve("store");
    }

    void startTiered(int nodes, Map<String, String> more) throws Exception {
        start(nodes, more);
        fill();
    }

    void start(int nodes, Map<String, String> more) {
        start(ClusterLayout.combined(nodes), more);
    }

    void start(List<String> roles, Map<String, String> more) {
        var settings = new HashMap<>(accessSettings());
        settings.putAll(Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", url(),
                "log.retention.check.interval.ms", "100"));
        settings.putAll(more);
        cluster = keep(TestCluster.withRoles(roles, settings).start());
        clients = keep(new StockClients(cluster.bootstrapServers()));
    }

    void fill() throws Exception {
        clients.createTopic("t", TIERED, List.of(List.of(1)));
        clients.write("t", 0, VALUES);
    }

    void awaitTiering() {
        await().atMost(StockClients.TIMEOUT).until(() -> offset(OffsetSpec.earliestLocal()) >= 300);
    }

    long offset(OffsetSpec spec) throws Exception {
        return clients.offset(PARTITION, spec);
    }

    List<String> keys() throws IOException {
        try (ObjectStore store = openStore()) {
            return store.list("").stream()
                    .map(ObjectStore.ListedObject::key)
                    .sorted()
                    .toList();
        }
    }

    int segmentObjects() throws IOException {
        return (int) keys().stream().filter(key -> key.contains("/segments/")).count();
    }

    /** The file that holds an offset of {@link #PARTITION}. */
    Path objectAt(long offset) {
        ClusterImage image = cluster.broker(1).metadata().image();
        var id = new PartitionId(image.topic("t").id(), 0);
        RemoteSegment segment = image.remote().log(id).holding(offset);
        return root().resolve(new ObjectKeys(cluster.layout().clusterId()).of(SegmentName.of(id, segment)));
    }

    /** Flips one bit among the records. A second call undoes it. */
    static void flipBit(Path object) throws IOException {
        byte[] bytes = Files.readAllBytes(object);
        bytes[bytes.length / 2] ^= 1;
        Files.write(object, bytes);
    }

    double metric(String series) throws Exception {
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

    Scripts.Run millrace(String words, TestCluster on) throws IOException {
        return keep(new Scripts(directory)).start("millrace", words, "--bootstrap-server", on.bootstrapServers());
    }

    <T extends AutoCloseable> T keep(T resource) {
        resources.add(resource);
        return resource;
    }
}
