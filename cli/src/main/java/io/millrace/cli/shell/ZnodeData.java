package io.millrace.cli.shell;

import io.millrace.cli.common.JsonOutput;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.ConfigDescription;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeQuorumResponse;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.TopicDescription;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The JSON that Kafka kept in ZooKeeper, in its last versions. The timestamps are left out: nothing records them. */
final class ZnodeData {
    private static final int NONE = -1;
    private static final int BROKER_VERSION = 5;
    private static final int TOPIC_VERSION = 3;

    record ClusterId(String version, String id) {}

    record ControllerZnode(int version, int brokerid) {}

    record TopicZnode(
            Map<Integer, List<Integer>> partitions,
            String topicId,
            Map<Integer, List<Integer>> addingReplicas,
            Map<Integer, List<Integer>> removingReplicas,
            int version) {}

    record State(long controllerEpoch, int leader, int version, int leaderEpoch, List<Integer> isr) {}

    record ConfigZnode(int version, Map<String, @Nullable String> config) {}

    private ZnodeData() {}

    static String clusterId(DescribeClusterResponse cluster) {
        return JsonOutput.oneLine(new ClusterId("1", cluster.getClusterId()));
    }

    static String controller(DescribeQuorumResponse quorum) {
        return JsonOutput.oneLine(new ControllerZnode(1, quorum.getLeaderId()));
    }

    static String broker(BrokerDescription broker) {
        var protocols = new TreeMap<String, String>();
        broker.getEndpointsList().forEach(each -> protocols.put(each.substring(0, each.indexOf(':')), "PLAINTEXT"));
        var fields = new LinkedHashMap<String, Object>();
        fields.put("listener_security_protocol_map", protocols);
        fields.put("endpoints", broker.getEndpointsList());
        if (broker.hasRack()) {
            fields.put("rack", broker.getRack());
        }
        fields.put("jmx_port", NONE);
        fields.put("features", Map.of());
        fields.put("host", broker.getHost());
        fields.put("port", broker.getPort());
        fields.put("version", BROKER_VERSION);
        return JsonOutput.oneLine(fields);
    }

    static String topic(TopicDescription topic) {
        var replicas = new TreeMap<Integer, List<Integer>>();
        var adding = new TreeMap<Integer, List<Integer>>();
        var removing = new TreeMap<Integer, List<Integer>>();
        for (PartitionDescription each : topic.getPartitionsList()) {
            replicas.put(each.getPartition(), each.getReplicasList());
            adding.put(each.getPartition(), each.getAddingReplicasList());
            removing.put(each.getPartition(), each.getRemovingReplicasList());
        }
        adding.values().removeIf(List::isEmpty);
        removing.values().removeIf(List::isEmpty);
        return JsonOutput.oneLine(new TopicZnode(replicas, topic.getTopicId(), adding, removing, TOPIC_VERSION));
    }

    static String state(PartitionDescription partition, DescribeClusterResponse cluster) {
        return JsonOutput.oneLine(new State(
                cluster.getControllerEpoch(),
                partition.hasLeaderId() ? partition.getLeaderId() : NONE,
                1,
                partition.getLeaderEpoch(),
                partition.getInSyncReplicasList()));
    }

    static String configs(List<ConfigDescription> configs) {
        Map<String, @Nullable String> values = new TreeMap<>();
        configs.forEach(each -> values.put(each.getName(), each.hasValue() ? each.getValue() : null));
        return JsonOutput.oneLine(new ConfigZnode(1, values));
    }
}
