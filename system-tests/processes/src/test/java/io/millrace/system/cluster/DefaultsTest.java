package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.ErrorCode;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.Node;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The defaults that apply where nodes' settings files are minimal, and differ from each other. */
@Tag("slow")
class DefaultsTest {
    private static final String MIN_ISR = "min.insync.replicas";

    @TempDir
    Path directory;

    private final Map<Integer, Node> nodes = new HashMap<>();
    private ClusterLayout layout;

    @AfterEach
    void stop() {
        nodes.values().stream()
                .sorted(Comparator.comparing(node -> node.config().isController()))
                .forEach(Node::close);
    }

    @Test
    void threeBrokersGiveThreeReplicasAndMinIsrTwoEvenToATopicCreatedBeforeTheLastJoins() throws Exception {
        layout = TestCluster.layOut(
                directory,
                List.of("broker,controller", "controller", "broker,controller", "broker"),
                Map.of("offsets.topic.num.partitions", "2"));
        start(1, Map.of());
        start(2, Map.of());
        start(3, Map.of());
        var broker = awaitBroker(1);
        var early = broker.topics().create(Permissions.unrestricted(), TopicSpec.withDefaults("early"), false, 60_000);
        start(4, Map.of());

        assertThat(early.join().value().replicationFactor()).isEqualTo(3);
        assertThat(early.join().value().config().minInsyncReplicas()).isEqualTo(2);
        broker.groups().findCoordinator("g").join();
        for (String name : List.of("early", "__consumer_offsets")) {
            assertThat(broker.metadata().image().topic(name).partitions())
                    .allMatch(each -> each.replicas().size() == 3 && each.minIsr() == 2);
        }
        try (var clients = new StockClients(layout.bootstrapServers())) {
            clients.createTopic("pair", Map.of(), List.of(List.of(1, 3)));
            await().untilAsserted(() -> assertThat(valueOf(clients, ConfigResource.Type.TOPIC, "pair", MIN_ISR))
                    .isEqualTo("1"));
            assertThat(valueOf(clients, ConfigResource.Type.TOPIC, "early", MIN_ISR))
                    .isEqualTo("2");
        }
    }

    @Test
    void theControllersFileCountsWhereTheBrokersHasNothing() throws Exception {
        layout = TestCluster.layOut(directory, List.of("controller", "broker", "broker", "broker"), Map.of());
        start(
                1,
                Map.of(
                        "num.partitions",
                        "4",
                        "default.replication.factor",
                        "2",
                        MIN_ISR,
                        "2",
                        "delete.topic.enable",
                        "false"));
        start(2, Map.of());
        start(3, Map.of("num.partitions", "5", "delete.topic.enable", "true"));
        start(4, Map.of());
        List.of(3, 4).forEach(this::awaitBroker);
        var plain = awaitBroker(2);
        var own = awaitBroker(3);

        var first = plain.topics()
                .create(Permissions.unrestricted(), TopicSpec.withDefaults("first"), false, 0)
                .join()
                .value();
        var second = own.topics()
                .create(Permissions.unrestricted(), TopicSpec.withDefaults("second"), false, 0)
                .join()
                .value();

        assertThat(List.of(first.partitions(), first.replicationFactor(), second.partitions()))
                .containsExactly(4, 2, 5);
        assertThat(plain.metadata().image().topic("first").partitions()).allMatch(each -> each.minIsr() == 2);
        assertThat(plain.topics()
                        .delete(Permissions.unrestricted(), "second", 0)
                        .join()
                        .error())
                .isEqualTo(ErrorCode.TOPIC_DELETION_DISABLED);
        assertThat(own.topics()
                        .delete(Permissions.unrestricted(), "second", 0)
                        .join()
                        .isOk())
                .isTrue();
        try (var clients = new StockClients(layout.bootstrapServers())) {
            assertThat(valueOf(clients, ConfigResource.Type.BROKER, "2", "num.partitions"))
                    .isEqualTo("4");
            assertThat(valueOf(clients, ConfigResource.Type.TOPIC, "first", MIN_ISR))
                    .isEqualTo("2");
        }

        nodes.remove(1).close();
        start(1, Map.of());
        await().atMost(StockClients.TIMEOUT)
                .until(() -> plain.metadata().image().topic("first").partitions().stream()
                        .allMatch(each -> each.minIsr() == 1));
    }

    @Test
    void oneBrokerGivesOneReplicaAndSaysSo() throws Exception {
        layout = TestCluster.layOut(directory, ClusterLayout.combined(1), Map.of());
        start(1, Map.of());
        awaitBroker(1);
        try (var clients = new StockClients(layout.bootstrapServers())) {
            var created = clients.admin.createTopics(List.of(new NewTopic("t", Optional.empty(), Optional.empty())));
            assertThat(created.replicationFactor("t").get()).isEqualTo(1);
            assertThat(created.config("t").get().get(MIN_ISR).value()).isEqualTo("1");
            assertThat(valueOf(clients, ConfigResource.Type.BROKER, "1", "default.replication.factor"))
                    .isEqualTo("1");
        }
    }

    @Test
    void brokersWithSlowHeartbeatsAreNotFencedByAControllerThatWaitsLess() {
        layout = TestCluster.layOut(directory, List.of("controller", "broker", "broker"), Map.of());
        start(1, Map.of());
        start(2, Map.of("broker.heartbeat.interval.ms", "3000"));
        start(3, Map.of("broker.heartbeat.interval.ms", "3000", "broker.session.timeout.ms", "30000"));
        awaitBroker(3);
        var broker = awaitBroker(2);
        await().until(() -> broker.metadata().image().isActive(3));
        var fenced = new CopyOnWriteArrayList<Integer>();
        broker.metadata()
                .watch(() -> broker.metadata().image().brokers().stream()
                        .filter(each -> !each.isActive())
                        .forEach(each -> fenced.add(each.id())));

        await().during(Duration.ofSeconds(7)).until(fenced::isEmpty);
    }

    private void start(int id, Map<String, String> own) {
        var settings = new HashMap<>(layout.settings(id));
        settings.remove(MIN_ISR);
        settings.putAll(own);
        layout.format(id);
        nodes.put(id, Node.start(NodeConfig.of(settings)));
    }

    private BrokerServer awaitBroker(int id) {
        await().atMost(StockClients.TIMEOUT).until(() -> nodes.get(id).ready().isDone());
        return nodes.get(id).broker();
    }

    private static String valueOf(StockClients clients, ConfigResource.Type type, String name, String key)
            throws Exception {
        var resource = new ConfigResource(type, name);
        return clients.admin
                .describeConfigs(List.of(resource))
                .all()
                .get()
                .get(resource)
                .get(key)
                .value();
    }
}
