package io.millrace.cli.replicas;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Configs;
import io.millrace.v1.ConfigDescription;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.ConfigSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** Kafka's replication throttle: a rate on each broker, and a list of throttled replicas on each topic. */
final class ReassignmentThrottle {
    /** The brokers that a partition is copied from, and those that it is copied to. */
    record Copy(List<Integer> sources, List<Integer> destinations) {}

    private static final String LEADER_RATE = "leader.replication.throttled.rate";
    private static final String FOLLOWER_RATE = "follower.replication.throttled.rate";
    private static final String LEADER_REPLICAS = "leader.replication.throttled.replicas";
    private static final String FOLLOWER_REPLICAS = "follower.replication.throttled.replicas";
    private static final Set<String> TOPIC_GONE = Set.of("UNKNOWN_TOPIC_OR_PARTITION", "INVALID_TOPIC_EXCEPTION");

    /** Two such lists leave room for a topic's other settings, which together may take 32 KiB. */
    private static final int MAX_LIST_CHARS = 8_000;

    private final Configs configs;
    private final Map<ConfigResource, Map<String, String>> before;

    private ReassignmentThrottle(Configs configs, Map<ConfigResource, Map<String, String>> before) {
        this.configs = configs;
        this.before = before;
    }

    /** Sets the throttle on all brokers and topics, or fails and restores their previous configs. */
    static ReassignmentThrottle set(
            Admin admin, RegisteredBrokers brokers, Map<TopicPartition, Copy> copies, long bytesPerSecond) {
        Map<ConfigResource, Map<String, String>> wanted = settings(brokers, copies, bytesPerSecond);
        Configs configs = admin.configs();
        var throttle = new ReassignmentThrottle(
                configs,
                CallResults.collect(
                                "Throttles read",
                                wanted.keySet(),
                                each -> configs.describe(each).thenApply(all -> ownValues(each, all)))
                        .all());
        try {
            CallResults.collect(
                            "Throttles set",
                            wanted.keySet(),
                            each -> configs.alter(each, requireNonNull(wanted.get(each)), List.of()))
                    .all();
        } catch (CompletionException failure) {
            throttle.undo();
            throw failure;
        }
        return throttle;
    }

    /** Removes the throttle from every live broker, and from the plan's topics. */
    static void clear(Admin admin, ReassignmentPlan plan) {
        var brokers = new RegisteredBrokers(admin);
        Output.println("Clearing broker-level throttles on broker" + listed(brokers.live()));
        delete(admin, brokers.live().stream().map(ReassignmentThrottle::broker).toList());
        Output.println("Clearing topic-level throttles on topic" + listed(plan.topics()));
        delete(admin, plan.topics().stream().map(ReassignmentThrottle::topic).toList());
        plan.brokerIds().stream()
                .filter(brokers::isDown)
                .forEach(id -> CommandErrors.report(
                        "Warning: Broker " + id + " is down, and keeps its rate; run --verify when it is back"));
    }

    /** Restores the previous configs, and warns if it cannot. */
    void undo() {
        Map<ConfigResource, MillraceException> failures = CallResults.collect(
                        "Throttles undone", before.keySet(), each -> {
                            Map<String, String> values = requireNonNull(before.get(each));
                            var unset = new ArrayList<>(namesOn(each));
                            unset.removeAll(values.keySet());
                            return configs.alter(each, values, unset);
                        })
                .failures();
        if (failures.values().stream().anyMatch(failure -> !TOPIC_GONE.contains(failure.errorName()))) {
            CommandErrors.report("Warning: Some of the throttle may still be set; --verify takes it off");
        }
    }

    /** The plural ending for "broker" or "topic", followed by the names. */
    static String listed(Collection<?> names) {
        return (names.size() == 1 ? " " : "s ") + RegisteredBrokers.joined(names);
    }

    private static Map<ConfigResource, Map<String, String>> settings(
            RegisteredBrokers brokers, Map<TopicPartition, Copy> copies, long bytesPerSecond) {
        var byTopic = new TreeMap<String, Map<Integer, Copy>>();
        var involved = new TreeSet<Integer>();
        copies.forEach((name, copy) -> {
            byTopic.computeIfAbsent(name.topic(), topic -> new TreeMap<>()).put(name.partition(), copy);
            involved.addAll(copy.sources());
            involved.addAll(copy.destinations());
        });
        var settings = new LinkedHashMap<ConfigResource, Map<String, String>>();
        byTopic.forEach((topic, partitions) -> settings.put(
                topic(topic),
                Map.of(
                        LEADER_REPLICAS, replicaList(partitions, Copy::sources),
                        FOLLOWER_REPLICAS, replicaList(partitions, Copy::destinations))));
        String rate = String.valueOf(bytesPerSecond);
        // Only a live broker's configs can be altered, and reassigning off a dead broker must still work.
        involved.stream()
                .filter(brokers::isLive)
                .forEach(id -> settings.put(broker(id), Map.of(LEADER_RATE, rate, FOLLOWER_RATE, rate)));
        return settings;
    }

    private static String replicaList(Map<Integer, Copy> partitions, Function<Copy, List<Integer>> side) {
        var replicas = new TreeSet<String>();
        partitions.forEach((index, copy) -> side.apply(copy).forEach(id -> replicas.add(index + ":" + id)));
        String list = RegisteredBrokers.joined(replicas);
        return list.length() > MAX_LIST_CHARS ? "*" : list;
    }

    private static Map<String, String> ownValues(ConfigResource resource, List<ConfigDescription> all) {
        ConfigSource own =
                resource.hasTopic() ? ConfigSource.CONFIG_SOURCE_TOPIC : ConfigSource.CONFIG_SOURCE_DYNAMIC_BROKER;
        var values = new HashMap<String, String>();
        all.stream()
                .filter(each -> each.getSource() == own && namesOn(resource).contains(each.getName()))
                .forEach(each -> values.put(each.getName(), each.getValue()));
        return values;
    }

    private static void delete(Admin admin, List<ConfigResource> resources) {
        CallResults.collect(
                        "Throttles cleared",
                        resources,
                        each -> admin.configs()
                                .alter(
                                        each,
                                        Map.of(),
                                        each.hasTopic()
                                                ? namesOn(each)
                                                : List.of(LEADER_RATE, FOLLOWER_RATE, LogDirMoves.RATE)))
                .allIgnoring(TOPIC_GONE);
    }

    private static List<String> namesOn(ConfigResource resource) {
        return resource.hasTopic() ? List.of(LEADER_REPLICAS, FOLLOWER_REPLICAS) : List.of(LEADER_RATE, FOLLOWER_RATE);
    }

    private static ConfigResource broker(int id) {
        return ConfigResource.newBuilder().setBrokerId(id).build();
    }

    private static ConfigResource topic(String name) {
        return ConfigResource.newBuilder().setTopic(name).build();
    }
}
