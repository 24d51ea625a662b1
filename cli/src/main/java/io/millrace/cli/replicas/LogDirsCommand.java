package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.BootstrapOptions;
import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import io.millrace.v1.LogDir;
import io.millrace.v1.StoredReplica;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-log-dirs.sh. */
@Command(name = "log-dirs", description = "Shows where brokers keep their replicas, and how large those are.")
public final class LogDirsCommand implements Runnable {
    record KafkasReport(List<KafkasBroker> brokers, int version) {}

    record KafkasBroker(int broker, List<KafkasDirectory> logDirs) {}

    record KafkasDirectory(
            List<KafkasReplica> partitions, @Nullable String error, String logDir) {
        static KafkasDirectory of(LogDir directory) {
            return new KafkasDirectory(
                    directory.getReplicasList().stream().map(KafkasReplica::of).toList(), null, directory.getPath());
        }
    }

    record KafkasReplica(String partition, long size, long offsetLag, boolean isFuture) {
        static KafkasReplica of(StoredReplica replica) {
            return new KafkasReplica(
                    replica.getTopic() + "-" + replica.getPartition(),
                    replica.getSizeBytes(),
                    replica.getOffsetLag(),
                    replica.getFuture());
        }
    }

    record Directory(
            int broker,
            String path,
            @Nullable Long totalBytes,
            @Nullable Long usableBytes,
            boolean cordoned,
            List<ReplicaJson> replicas) {
        static Directory of(int broker, LogDir directory) {
            return new Directory(
                    broker,
                    directory.getPath(),
                    directory.hasTotalBytes() ? directory.getTotalBytes() : null,
                    directory.hasUsableBytes() ? directory.getUsableBytes() : null,
                    directory.getCordoned(),
                    directory.getReplicasList().stream().map(ReplicaJson::of).toList());
        }
    }

    record ReplicaJson(String topic, int partition, long sizeBytes, long offsetLag, boolean future) {
        static ReplicaJson of(StoredReplica replica) {
            return new ReplicaJson(
                    replica.getTopic(),
                    replica.getPartition(),
                    replica.getSizeBytes(),
                    replica.getOffsetLag(),
                    replica.getFuture());
        }
    }

    @Mixin
    private BootstrapOptions cluster = new BootstrapOptions();

    @Option(names = "--describe", required = true, description = "Describe the log directories. Required.")
    boolean describe;

    @Option(names = "--broker-list", paramLabel = "ID,...", description = "Default: every live broker.")
    private String brokerList = "";

    @Option(names = "--topic-list", paramLabel = "NAME,...", description = "Default: every topic.")
    private String topicList = "";

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public void run() {
        List<Integer> named = RegisteredBrokers.parseIds(brokerList);
        List<String> topics = Stream.of(topicList.split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
        try (Admin admin = cluster.admin()) {
            Collection<Integer> ids = chosen(new RegisteredBrokers(admin), named);
            if (!json.isChosen()) {
                Output.println("Querying brokers for log directories information");
            }
            print(CallResults.collect(
                            "Brokers asked", ids, id -> admin.replicas().logDirs(id, topics))
                    .all());
        }
    }

    private static Collection<Integer> chosen(RegisteredBrokers brokers, List<Integer> named) {
        List<Integer> absent = named.stream().filter(id -> !brokers.isLive(id)).toList();
        require(
                absent.isEmpty(),
                "--broker-list names brokers that are down or do not exist: " + RegisteredBrokers.joined(absent)
                        + "; the live brokers are " + RegisteredBrokers.joined(brokers.live()));
        return named.isEmpty() ? brokers.live() : new TreeSet<>(named);
    }

    private void print(Map<Integer, List<LogDir>> found) {
        if (json.isChosen()) {
            json.print(found.entrySet().stream()
                    .flatMap(broker -> broker.getValue().stream().map(each -> Directory.of(broker.getKey(), each)))
                    .toList());
            return;
        }
        List<KafkasBroker> brokers = found.entrySet().stream()
                .map(broker -> new KafkasBroker(
                        broker.getKey(),
                        broker.getValue().stream().map(KafkasDirectory::of).toList()))
                .toList();
        Output.println("Received log directory information from brokers " + RegisteredBrokers.joined(found.keySet()));
        Output.println(JsonOutput.oneLineInCamelCase(new KafkasReport(brokers, 1)));
    }
}
