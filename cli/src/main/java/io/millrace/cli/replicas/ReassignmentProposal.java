package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.JsonPlan;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Implements --generate: proposes a plan that puts these topics on these brokers. */
record ReassignmentProposal(Set<String> topics, List<Integer> brokerIds, boolean isRackAware) {
    static final String EXAMPLE = "{\"version\":1,\"topics\":[{\"topic\":\"t\"}]}";

    private static final String NO_RACK = "";

    static ReassignmentProposal of(PlanFile topicsFile, String brokerList, boolean isRackAware) {
        List<Integer> ids = RegisteredBrokers.parseIds(brokerList);
        require(!ids.isEmpty(), "--broker-list names no broker");
        require(
                Set.copyOf(ids).size() == ids.size(),
                "--broker-list has duplicate entries: " + RegisteredBrokers.joined(ids));
        var topics = new LinkedHashSet<String>();
        for (JsonPlan.Entry entry : JsonPlan.entries(topicsFile, EXAMPLE, "topics", JsonPlan.TOPIC)) {
            String topic = entry.get(JsonPlan.TOPIC);
            if (!topics.add(topic)) {
                throw topicsFile.invalid("it names " + topic + " twice; keep one entry, with no duplicate");
            }
        }
        return new ReassignmentProposal(topics, ids, isRackAware);
    }

    void print(Admin admin) {
        SortedMap<Integer, String> racks = racks(new RegisteredBrokers(admin));
        var layout = PartitionsSnapshot.ofNames(admin, topics);
        topics.forEach(topic -> layout.requirePresent(new TopicPartition(topic, 0)));
        var current = new TreeMap<TopicPartition, List<Integer>>();
        for (TopicPartition each : layout.partitions()) {
            List<Integer> replicas = layout.replicasWithoutAdding(each);
            require(
                    replicas.size() <= racks.size(),
                    each + " has a replication factor of " + replicas.size() + ", but --broker-list names only "
                            + racks.size() + " broker(s)");
            current.put(each, replicas);
        }
        var spread = ReplicaSpreader.over(racks, List.copyOf(current.values())).iterator();
        var proposed = new TreeMap<TopicPartition, List<Integer>>();
        current.keySet().forEach(each -> proposed.put(each, spread.next()));
        Output.write("Current partition replica assignment\n" + new ReassignmentPlan(current).json() + "\n\n");
        Output.write("Proposed partition reassignment configuration\n" + new ReassignmentPlan(proposed).json() + "\n");
    }

    private SortedMap<Integer, String> racks(RegisteredBrokers brokers) {
        var racks = new TreeMap<Integer, String>();
        for (int id : brokerIds) {
            String rack = brokers.requireLive(id).getRack();
            racks.put(id, isRackAware ? rack : NO_RACK);
        }
        require(
                !racks.containsValue(NO_RACK) || Set.copyOf(racks.values()).size() == 1,
                "Only some of these brokers have a rack; set broker.rack on all, or add --disable-rack-aware");
        return racks;
    }
}
