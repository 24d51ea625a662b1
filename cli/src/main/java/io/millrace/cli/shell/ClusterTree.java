package io.millrace.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.client.admin.Admin;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.ConfigSource;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Lays out the cluster's metadata as Kafka's ZooKeeper tree. */
final class ClusterTree {
    private final Admin admin;

    ClusterTree(Admin admin) {
        this.admin = admin;
    }

    Znode root() {
        return directory(Map.of(
                "brokers",
                        directory(
                                Map.of("ids", Znode.directory(this::brokers), "topics", Znode.directory(this::topics))),
                "cluster", directory(Map.of("id", Znode.leaf(() -> ZnodeData.clusterId(cluster())))),
                "config",
                        directory(Map.of(
                                "brokers", Znode.directory(this::brokerConfigs),
                                "groups", Znode.directory(this::groupConfigs),
                                "topics", Znode.directory(this::topicConfigs))),
                // From DescribeQuorum, so that a controller that has lost its majority is not shown.
                "controller",
                        Znode.leaf(() -> ZnodeData.controller(
                                admin.cluster().describeQuorum().join())),
                "controller_epoch", Znode.leaf(() -> String.valueOf(cluster().getControllerEpoch()))));
    }

    private Map<String, Znode> brokers() {
        return named(liveBrokers(), BrokerDescription::getId, broker -> Znode.leaf(() -> ZnodeData.broker(broker)));
    }

    private Map<String, Znode> topics() {
        return named(
                admin.topics().list().join(),
                TopicListing::getName,
                topic -> new Znode(
                        () -> ZnodeData.topic(describe(topic)),
                        () -> Map.of("partitions", Znode.directory(() -> partitions(topic)))));
    }

    private Map<String, Znode> partitions(TopicListing topic) {
        return named(
                describe(topic).getPartitionsList(),
                PartitionDescription::getPartition,
                partition -> directory(Map.of("state", Znode.leaf(() -> ZnodeData.state(partition, cluster())))));
    }

    private Map<String, Znode> topicConfigs() {
        return named(
                admin.topics().list().join(),
                TopicListing::getName,
                topic -> configs(
                        ConfigResource.newBuilder().setTopic(topic.getName()), ConfigSource.CONFIG_SOURCE_TOPIC));
    }

    private Map<String, Znode> brokerConfigs() {
        Map<String, Znode> nodes = named(
                liveBrokers(),
                BrokerDescription::getId,
                broker -> configs(
                        ConfigResource.newBuilder().setBrokerId(broker.getId()),
                        ConfigSource.CONFIG_SOURCE_DYNAMIC_BROKER));
        nodes.put(
                "<default>", configs(ConfigResource.newBuilder().setCluster(true), ConfigSource.CONFIG_SOURCE_CLUSTER));
        return nodes;
    }

    /** A group id may contain any character, so it is percent-encoded to be one path segment. */
    private Map<String, Znode> groupConfigs() {
        return named(
                admin.configs().configuredGroups().join(),
                id -> id.matches("\\.\\.?")
                        ? id.replace(".", "%2E")
                        : URLEncoder.encode(id, UTF_8).replace("+", "%20"),
                id -> configs(ConfigResource.newBuilder().setGroup(id), ConfigSource.CONFIG_SOURCE_GROUP));
    }

    private Znode configs(ConfigResource.Builder resource, ConfigSource own) {
        return Znode.leaf(() -> ZnodeData.configs(admin.configs().describe(resource.build()).join().stream()
                .filter(config -> config.getSource() == own)
                .toList()));
    }

    private TopicDescription describe(TopicListing topic) {
        return admin.topics().describe(topic.getName()).join();
    }

    private DescribeClusterResponse cluster() {
        return admin.cluster().describe().join();
    }

    private List<BrokerDescription> liveBrokers() {
        return cluster().getBrokersList().stream()
                .filter(broker -> !broker.getFenced())
                .toList();
    }

    private static Znode directory(Map<String, Znode> children) {
        return Znode.directory(() -> new TreeMap<>(children));
    }

    private static <T> Map<String, Znode> named(List<T> items, Function<T, Object> name, Function<T, Znode> node) {
        var nodes = new LinkedHashMap<String, Znode>();
        items.forEach(item -> nodes.put(name.apply(item).toString(), node.apply(item)));
        return nodes;
    }
}
