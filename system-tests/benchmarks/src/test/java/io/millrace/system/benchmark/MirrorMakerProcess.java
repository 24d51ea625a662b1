package io.millrace.system.benchmark;

import io.millrace.system.cluster.LogFiles;
import io.millrace.system.scripts.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** MirrorMaker 2 in a JVM of its own, tuned to copy records and to do nothing else. */
final class MirrorMakerProcess implements TopicCopier {
    private static final String LIBS = System.getProperty("mirror.libs");

    private final Path directory = Files.createTempDirectory("millrace-mirror-maker");
    private final Path log = directory.resolve("mirror-maker.log");
    private final Thread cleanUp = new Thread(this::destroy);
    private final Process process;

    MirrorMakerProcess(BenchmarkCluster source, BenchmarkCluster destination, String topicPattern, int tasks)
            throws IOException {
        Path config = Scripts.writeProperties(
                directory.resolve("mm2.properties"), settings(source, destination, topicPattern, tasks));
        process = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xms1g",
                        "-Xmx2g",
                        "-XX:+UseG1GC",
                        "-XX:MaxGCPauseMillis=20",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                        "-cp",
                        LIBS + "/*",
                        "org.apache.kafka.connect.mirror.MirrorMaker",
                        config.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(cleanUp);
    }

    static boolean isInstalled() {
        return LIBS != null;
    }

    /** It has no command for this, and a restart would lose the JIT compiler's work. */
    @Override
    public void pause() throws Exception {
        NodeProcesses.signal(process, "STOP");
    }

    @Override
    public void resume() throws Exception {
        NodeProcesses.signal(process, "CONT");
    }

    @Override
    public void requireAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException("MirrorMaker has died: " + NodeProcesses.endOf(log));
        }
    }

    @Override
    public void close() {
        destroy();
        Runtime.getRuntime().removeShutdownHook(cleanUp);
    }

    private void destroy() {
        process.destroyForcibly().onExit().join();
        LogFiles.delete(directory);
    }

    private static Map<String, String> settings(
            BenchmarkCluster source, BenchmarkCluster destination, String topicPattern, int tasks) {
        // The source's alias names the workers' group and topics, which must not be those of an earlier process.
        String from = "kafka-" + UUID.randomUUID();
        String replicas = Integer.toString(destination.replicas());
        var settings = new HashMap<String, String>();
        settings.put("clusters", from + ",millrace");
        settings.put(from + ".bootstrap.servers", source.bootstrapServers());
        settings.put("millrace.bootstrap.servers", destination.bootstrapServers());
        settings.put(from + "->millrace.enabled", "true");
        settings.put("topics", topicPattern);
        settings.put("replication.policy.class", "org.apache.kafka.connect.mirror.IdentityReplicationPolicy");
        settings.put("replication.factor", replicas);
        for (String store : new String[] {"config", "offset", "status"}) {
            settings.put(store + ".storage.replication.factor", replicas);
        }
        // The worker must stay in its group while it is paused.
        settings.put("millrace.session.timeout.ms", "600000");

        settings.put("emit.heartbeats.enabled", "false");
        settings.put("emit.checkpoints.enabled", "false");
        settings.put("emit.offset-syncs.enabled", "false");
        settings.put("sync.topic.acls.enabled", "false");
        settings.put("tasks.max", Integer.toString(tasks));
        settings.put(from + ".consumer.max.poll.records", "5000");
        settings.put(from + ".consumer.max.partition.fetch.bytes", Integer.toString(4 << 20));
        settings.put(from + ".consumer.receive.buffer.bytes", "-1");
        settings.put("millrace.producer.batch.size", Integer.toString(256 << 10));
        settings.put("millrace.producer.send.buffer.bytes", "-1");
        // Connect's default is one request at a time, without idempotence.
        settings.put("millrace.producer.enable.idempotence", "true");
        settings.put("millrace.producer.max.in.flight.requests.per.connection", "5");
        return settings;
    }
}
