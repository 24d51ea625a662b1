package io.millrace.system.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.system.security.CertificateAuthority;
import io.millrace.testkit.ClusterLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Combined nodes of one product, as processes on loopback. */
final class BenchmarkCluster implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofMinutes(3);

    /** Millrace's timers, and a cleaner that fits into a small heap. */
    private static final Map<String, String> TUNED_KAFKA = Map.of(
            "broker.session.timeout.ms", "2000",
            "broker.heartbeat.interval.ms", "250",
            "controller.quorum.fetch.timeout.ms", "600",
            "controller.quorum.election.timeout.ms", "300",
            "controller.quorum.election.backoff.max.ms", "300",
            "log.cleaner.dedupe.buffer.size", "8388608");

    private static final int LIFE_CHECK_INTERVAL_MS = 200;

    private final Product product;
    private final ClusterLayout layout;
    private final int replicas;
    private final String heap;
    private final NodeProcesses nodes;
    private Admin admin;
    private final Map<String, String> clientsTls = new HashMap<>();

    BenchmarkCluster(Product product, ClusterSpec spec, boolean tunesKafka) throws Exception {
        this.product = product;
        replicas = Math.min(spec.nodes(), 3);
        Path directory = Files.createTempDirectory("millrace-benchmark");
        var settings = new HashMap<>(Map.of(
                "offsets.topic.replication.factor", Integer.toString(replicas),
                "transaction.state.log.replication.factor", Integer.toString(replicas),
                "transaction.state.log.min.isr", replicas > 2 ? "2" : "1"));
        if (product == Product.KAFKA) {
            // Kafka would keep a deleted topic for a minute, and later rounds would measure its write-back.
            settings.putAll(Map.of("log.segment.delete.delay.ms", "100", "log.initial.task.delay.ms", "100"));
            settings.put("share.coordinator.state.topic.replication.factor", Integer.toString(replicas));
            settings.put("share.coordinator.state.topic.min.isr", replicas > 2 ? "2" : "1");
        }
        boolean isTuned = tunesKafka && product == Product.KAFKA;
        if (isTuned) {
            settings.putAll(TUNED_KAFKA);
        }
        settings.putAll(spec.settingsFor(product));
        if (spec.hasStore()) {
            settings.putAll(TieredTopics.BROKER_SETTINGS);
            settings.putAll(product.storeSettings(directory.resolve("store"), replicas));
        }
        if (spec.hasTls()) {
            var authority = new CertificateAuthority(directory);
            clientsTls.putAll(authority.trust());
            clientsTls.putAll(authority.keys(authority.issue("CN=benchmark"), "PKCS12"));
            settings.putAll(clientsTls);
            settings.putAll(Map.of(
                    "listener.security.protocol.map",
                    "PLAINTEXT:SSL,CONTROLLER:SSL",
                    "inter.broker.listener.name",
                    "PLAINTEXT",
                    "ssl.client.auth",
                    "required"));
            clientsTls.put("security.protocol", "SSL");
        }
        layout = new ClusterLayout(directory, ClusterLayout.combined(spec.nodes()), settings);
        heap = isTuned ? "-Xms32m -Xmx256m" : "";
        nodes = new NodeProcesses(product, layout, heap);
        admin = newAdmin();
    }

    /** Starts the nodes with no data, and waits until all of them serve. */
    void start() throws Exception {
        start(heap);
    }

    void start(String heapOptions) throws Exception {
        nodes.formatAnew();
        // The previous admin client may know an earlier cluster's brokers and epochs.
        admin.close(Duration.ZERO);
        admin = newAdmin();
        nodes.launchAll(heapOptions);

        await().atMost(TIMEOUT)
                .until(() -> resultOf(admin.describeCluster().nodes()).size()
                        == layout.nodeIds().size());
    }

    NodeProcesses nodes() {
        return nodes;
    }

    /** The shards of each of Millrace's brokers; absent unless they run. */
    OptionalInt shards() {
        return product == Product.MILLRACE && nodes.areLaunched()
                ? OptionalInt.of(NodeConfig.of(layout.settings(1)).shardCount())
                : OptionalInt.empty();
    }

    long controllerEpoch() throws Exception {
        return resultOf(admin.describeMetadataQuorum().quorumInfo()).leaderEpoch();
    }

    int controllerId() throws Exception {
        return resultOf(admin.describeMetadataQuorum().quorumInfo()).leaderId();
    }

    /** Creates a topic of one partition on all three nodes. */
    void createTopicLedBy(String name, int leader) throws Exception {
        List<Integer> assignment = List.of(leader, leader % 3 + 1, (leader + 1) % 3 + 1);
        resultOf(admin.createTopics(List.of(new NewTopic(name, Map.of(0, assignment))))
                .all());
    }

    int replicas() {
        return replicas;
    }

    Product product() {
        return product;
    }

    String bootstrapServers() {
        return layout.bootstrapServers();
    }

    List<Integer> nodeIds() {
        return layout.nodeIds();
    }

    List<Address> addresses() {
        return layout.nodeIds().stream().map(layout::address).toList();
    }

    Admin admin() {
        return admin;
    }

    /** Only the settings that a client needs to connect. */
    Map<String, Object> connectionSettings() {
        var settings = new HashMap<String, Object>(clientsTls);
        settings.put("bootstrap.servers", layout.bootstrapServers());
        return settings;
    }

    Map<String, Object> clientSettings(Map<String, Object> own) {
        var settings = new HashMap<>(own);
        settings.putAll(clientsTls);
        settings.put("bootstrap.servers", layout.bootstrapServers());
        // Otherwise a client's pauses would count towards a broker's start.
        settings.put("reconnect.backoff.max.ms", 100);
        settings.put("retry.backoff.max.ms", 100);
        return settings;
    }

    void createTopic(String name, int partitions) throws Exception {
        createTopic(name, partitions, Map.of());
    }

    /** Waits for the leaders: Kafka may refuse a first batch and take the second, and then never takes the first. */
    void createTopic(String name, int partitions, Map<String, String> configs) throws Exception {
        requestTopic(name, partitions, configs);
        awaitLeaders(name, partitions);
    }

    void requestTopic(String name, int partitions, Map<String, String> configs) throws Exception {
        resultOf(admin.createTopics(List.of(new NewTopic(name, partitions, (short) replicas).configs(configs)))
                .all());
    }

    /** Only a leader that serves tells where its partition ends. */
    void awaitLeaders(String topic, int partitions) {
        await().atMost(TIMEOUT).ignoreExceptions().until(() -> sumOfEndOffsets(topic, partitions) >= 0);
    }

    long sumOfEndOffsets(String topic, int partitions) throws Exception {
        Map<TopicPartition, OffsetSpec> ends = IntStream.range(0, partitions)
                .boxed()
                .collect(toMap(index -> new TopicPartition(topic, index), index -> OffsetSpec.latest()));
        return resultOf(admin.listOffsets(ends).all()).values().stream()
                .mapToLong(end -> end.offset())
                .sum();
    }

    void deleteTopic(String name) throws Exception {
        resultOf(admin.deleteTopics(List.of(name)).all());
        await().atMost(TIMEOUT)
                .until(() -> !resultOf(admin.listTopics().names()).contains(name));
    }

    /** A figure does not count if a replica fell out of the ISR meanwhile. */
    void requireAllInSync() throws Exception {
        var options = new ListTopicsOptions().listInternal(true);
        var names = resultOf(admin.listTopics(options).names());
        resultOf(admin.describeTopics(names).allTopicNames()).forEach((name, topic) -> {
            if (topic.partitions().stream()
                    .anyMatch(partition -> partition.isr().size() != replicas)) {
                throw new IllegalStateException(name + " does not have " + replicas + " replicas in sync");
            }
        });
    }

    void awaitAllInSync() {
        await().atMost(TIMEOUT).ignoreExceptions().untilAsserted(this::requireAllInSync);
    }

    /** Waits for a client's call, but not beyond the death of a node. */
    <T> T resultOf(Future<T> call) throws InterruptedException, ExecutionException {
        while (true) {
            try {
                return call.get(LIFE_CHECK_INTERVAL_MS, MILLISECONDS);
            } catch (TimeoutException stillUnderWay) {
                nodes.requireAlive();
            }
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        nodes.close();
    }

    private Admin newAdmin() {
        return Admin.create(clientSettings(Map.of("default.api.timeout.ms", (int) TIMEOUT.toMillis())));
    }
}
