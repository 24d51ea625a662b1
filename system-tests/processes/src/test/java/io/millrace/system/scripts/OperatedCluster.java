package io.millrace.system.scripts;

import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A cluster for one test, with the {@code millrace} command connected to node 1. */
final class OperatedCluster implements AutoCloseable {
    static final String VOTER = "broker,controller";
    static final String BROKER = "broker";

    final TestCluster nodes;
    final Admin admin;
    private final Scripts scripts;

    OperatedCluster(Path directory, Map<String, String> settings, String... roles) {
        scripts = new Scripts(directory);
        nodes = TestCluster.withRoles(List.of(roles), settings).start();
        admin = Admin.connect(nodes.address(1).toString());
    }

    Run millrace(String words) throws IOException {
        return millraceAt(1, words);
    }

    Run millraceAt(int nodeId, String words) throws IOException {
        return scripts.start("millrace", words, "--bootstrap-server", nodes.address(nodeId));
    }

    /** Creates a topic of one partition on these replicas. */
    void place(String topic, Integer... replicas) {
        create(NewTopic.named(topic).replicas(List.of(List.of(replicas))));
    }

    void create(NewTopic topic) {
        admin.topics().create(topic).join();
    }

    void stop(int brokerId) {
        nodes.stop(brokerId);
        awaitImage(image -> !image.isActive(brokerId));
    }

    ClusterImage image() {
        return nodes.broker(1).metadata().image();
    }

    Stream<Partition> partitions() {
        return image().topics().stream().flatMap(topic -> topic.partitions().stream());
    }

    long replicasOn(int brokerId) {
        return partitions().filter(each -> each.replicas().contains(brokerId)).count();
    }

    void awaitImage(Predicate<ClusterImage> condition) {
        await().atMost(Scripts.TIMEOUT).until(() -> condition.test(image()));
    }

    void awaitWholeIsrs() {
        awaitImage(image -> partitions().noneMatch(Partition::isUnderReplicated));
    }

    @Override
    public void close() {
        scripts.close();
        admin.close();
        nodes.close();
    }
}
