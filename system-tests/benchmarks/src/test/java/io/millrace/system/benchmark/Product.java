package io.millrace.system.benchmark;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A broker under test, and how its processes are launched. Each keeps the JVM flags that it ships with. */
enum Product {
    MILLRACE("Millrace") {
        @Override
        ProcessBuilder format(Path config, String clusterId) {
            return script("kafka-storage.sh", "format", "-t", clusterId, "-c", config.toString());
        }

        @Override
        ProcessBuilder start(Path config, String heap) {
            ProcessBuilder process = script("kafka-server-start.sh", config.toString());
            process.environment().put("KAFKA_HEAP_OPTS", heap);
            process.environment()
                    .put("MILLRACE_PID_DIR", config.resolveSibling("pids").toString());
            return process;
        }

        @Override
        ProcessBuilder listTopics(String servers) {
            return script("kafka-topics.sh", "--bootstrap-server", servers, "--list");
        }

        @Override
        Map<String, String> storeSettings(Path directory, int replicas) {
            return Map.of("remote.log.storage.system.enable", "true", "remote.storage.url", "file://" + directory);
        }
    },

    KAFKA("Kafka") {
        @Override
        ProcessBuilder format(Path config, String clusterId) {
            return java(
                    "-XX:TieredStopAtLevel=1",
                    "kafka.tools.StorageTool",
                    "format",
                    "-t",
                    clusterId,
                    "-c",
                    config.toString());
        }

        @Override
        ProcessBuilder start(Path config, String heap) {
            ProcessBuilder process = java(
                    "-XX:+UseG1GC",
                    "-XX:MaxGCPauseMillis=20",
                    "-XX:InitiatingHeapOccupancyPercent=35",
                    "-XX:+ExplicitGCInvokesConcurrent",
                    "-XX:MaxInlineLevel=15",
                    "-XX:+ExitOnOutOfMemoryError",
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                    "kafka.Kafka",
                    config.toString());
            process.command().addAll(1, List.of((heap.isEmpty() ? "-Xms1g -Xmx1g" : heap).split(" ")));
            return process;
        }

        /** Kafka ships no back end, so this is the one of its tests. It looks for uploads as often as for deletions. */
        @Override
        Map<String, String> storeSettings(Path directory, int replicas) {
            return Map.of(
                    "remote.log.storage.system.enable", "true",
                    "remote.log.storage.manager.class.name",
                            "org.apache.kafka.server.log.remote.storage.LocalTieredStorage",
                    "rsm.config.dir", directory.toString(),
                    "remote.log.manager.task.interval.ms", "1000",
                    "remote.log.metadata.manager.listener.name", "PLAINTEXT",
                    "rlmm.config.remote.log.metadata.topic.replication.factor", Integer.toString(replicas),
                    "rlmm.config.remote.log.metadata.topic.num.partitions", "3");
        }

        /** Without Kafka's shell script, which Maven does not have, so this is quicker than what users run. */
        @Override
        ProcessBuilder listTopics(String servers) {
            return java(
                    "-Xmx256m",
                    "-XX:+UseG1GC",
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                    "org.apache.kafka.tools.TopicCommand",
                    "--bootstrap-server",
                    servers,
                    "--list");
        }
    };

    private static final String JAVA_HOME = System.getProperty("java.home");

    private final String title;

    Product(String title) {
        this.title = title;
    }

    abstract ProcessBuilder format(Path config, String clusterId);

    /** Without options for the heap, it is as the product ships. */
    abstract ProcessBuilder start(Path config, String heap);

    abstract ProcessBuilder listTopics(String servers);

    abstract Map<String, String> storeSettings(Path directory, int replicas);

    @Override
    public String toString() {
        return title;
    }

    private static ProcessBuilder script(String name, String... arguments) {
        var command = new ArrayList<>(
                List.of(Path.of("../../deploy/target/millrace/bin", name).toString()));
        command.addAll(List.of(arguments));
        var process = new ProcessBuilder(command);
        process.environment().put("JAVA_HOME", JAVA_HOME);
        process.environment()
                .put("XDG_CACHE_HOME", Path.of("target").toAbsolutePath().toString());
        return process;
    }

    private static ProcessBuilder java(String... arguments) {
        String libs = Objects.requireNonNull(System.getProperty("kafka.libs"), "Kafka comes with -Pbenchmark");
        var command = new ArrayList<>(List.of(JAVA_HOME + "/bin/java", "-cp", libs + "/*"));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
