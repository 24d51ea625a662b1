package io.millrace.cli.replicas;

import static java.util.Collections.nCopies;

import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.JsonPlan;
import io.millrace.cli.common.JsonPlan.Field;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.TopicPartition;
import io.millrace.common.Text;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The target replicas of some partitions, in the JSON format of kafka-reassign-partitions.sh.
 *
 * @param logDirs by broker id, the directories that the plan names
 */
record ReassignmentPlan(
        NavigableMap<TopicPartition, List<Integer>> targets,
        NavigableMap<Integer, Map<TopicPartition, String>> logDirs) {
    static final String EXAMPLE =
            "{\"version\":1,\"partitions\":[{\"topic\":\"t\",\"partition\":0,\"replicas\":[1,2]}]}";

    private static final String ANY_DIRECTORY = "any";
    private static final Field<List<Integer>> REPLICAS = new Field<>("replicas", JsonPlan.listOf(JsonPlan::index));
    private static final Field<List<String>> LOG_DIRS = new Field<>("log_dirs", JsonPlan.listOf(JsonPlan::text));

    record Document(int version, List<Line> partitions) {}

    record Line(String topic, int partition, List<Integer> replicas, List<String> logDirs) {}

    ReassignmentPlan(NavigableMap<TopicPartition, List<Integer>> targets) {
        this(targets, new TreeMap<>());
    }

    static ReassignmentPlan read(PlanFile file) {
        return read(file, true);
    }

    /** Takes any plan that Kafka's tool may have started, so that it can be cancelled. */
    static ReassignmentPlan readLeniently(PlanFile file) {
        return read(file, false);
    }

    private static ReassignmentPlan read(PlanFile file, boolean isStrict) {
        var plan = new ReassignmentPlan(new TreeMap<>());
        JsonPlan.partitions(file, EXAMPLE, REPLICAS, LOG_DIRS).forEach((name, entry) -> {
            List<Integer> replicas = entry.get(REPLICAS);
            List<String> directories =
                    Objects.requireNonNullElse(entry.find(LOG_DIRS), nCopies(replicas.size(), ANY_DIRECTORY));
            if (isStrict) {
                checkReplicas(file, name, replicas);
                checkDirectories(file, name, directories, replicas.size());
            }
            plan.targets.put(name, replicas);
            for (int at = 0; at < Math.min(replicas.size(), directories.size()); at++) {
                if (!directories.get(at).equals(ANY_DIRECTORY)) {
                    plan.logDirs
                            .computeIfAbsent(replicas.get(at), id -> new TreeMap<>())
                            .put(name, directories.get(at));
                }
            }
        });
        return plan;
    }

    SortedSet<String> topics() {
        var topics = new TreeSet<String>();
        targets.keySet().forEach(partition -> topics.add(partition.topic()));
        return topics;
    }

    SortedSet<Integer> brokerIds() {
        var ids = new TreeSet<Integer>();
        targets.values().forEach(ids::addAll);
        return ids;
    }

    String json() {
        return JsonOutput.oneLine(new Document(
                1,
                targets.entrySet().stream()
                        .map(each -> new Line(
                                each.getKey().topic(),
                                each.getKey().partition(),
                                each.getValue(),
                                nCopies(each.getValue().size(), ANY_DIRECTORY)))
                        .toList()));
    }

    private static void checkReplicas(PlanFile file, TopicPartition name, List<Integer> replicas) {
        if (replicas.isEmpty()) {
            throw file.invalid("the replica list of " + name + " is empty");
        }
        var seen = new HashSet<Integer>();
        for (int id : replicas) {
            if (!seen.add(id)) {
                throw file.invalid("the replica list of " + name + " has duplicate entries for broker " + id);
            }
        }
    }

    private static void checkDirectories(PlanFile file, TopicPartition name, List<String> directories, int replicas) {
        if (directories.size() != replicas) {
            throw file.invalid(name + " has " + replicas + " replica(s) but " + directories.size()
                    + " log_dirs; leave log_dirs out");
        }
        for (String directory : directories) {
            if (!directory.equals(ANY_DIRECTORY) && !directory.startsWith("/")) {
                throw file.invalid(name + " names the directory " + Text.quote(directory)
                        + ", which is neither an absolute path nor \"any\"");
            }
        }
    }
}
