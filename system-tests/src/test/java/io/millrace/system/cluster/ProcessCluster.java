package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.ClusterLayout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Three nodes by default, and any that are added, each a process of its own, started by the distribution's script. */
final class ProcessCluster implements AutoCloseable {
    private static final Path START_SCRIPT =
            Path.of("../deploy/target/millrace/bin/kafka-server-start.sh").toAbsolutePath();

    final ClusterLayout layout;
    private final Map<Integer, Process> processes = new HashMap<>();

    ProcessCluster(Path folder) {
        this(folder, Map.of());
    }

    ProcessCluster(Path folder, Map<String, String> settings) {
        this(folder, 3, settings);
    }

    ProcessCluster(Path folder, int nodes, Map<String, String> settings) {
        layout = new ClusterLayout(folder, ClusterLayout.combined(nodes), settings);
        layout.nodeIds().forEach(layout::format);
    }

    /** Starts every node that is down. */
    void start() throws IOException {
        for (int id : layout.nodeIds()) {
            if (!processes.containsKey(id)) {
                start(id);
            }
        }
    }

    /** Starts one more node with these {@code process.roles}, and returns its id at once. It has no vote. */
    int addNode(String roles) throws IOException {
        int id = layout.addNode(roles, Map.of());
        layout.format(id);
        start(id);
        return id;
    }

    void kill(int id) {
        processes.remove(id).destroyForcibly().onExit().join();
    }

    /** Its connections stay open, and nothing answers on them. */
    void freeze(int id) throws IOException {
        signal("STOP", id);
    }

    void thaw(int id) throws IOException {
        signal("CONT", id);
    }

    /** Sends SIGTERM, and returns the exit code. */
    int stop(int id) {
        Process process = processes.get(id);
        process.destroy();
        await().atMost(Clients.PATIENCE).until(() -> !process.isAlive());
        return processes.remove(id).exitValue();
    }

    @Override
    public void close() {
        List.copyOf(processes.keySet()).forEach(this::kill);
    }

    private void signal(String name, int id) throws IOException {
        Process kill = new ProcessBuilder(
                        "sh", "-c", "kill -" + name + " " + processes.get(id).pid())
                .start();
        assertThat(kill.onExit().join().exitValue()).isZero();
    }

    void start(int id) throws IOException {
        Path config = layout.folder().resolve("server-" + id + ".properties");
        Files.write(
                config,
                layout.settings(id).entrySet().stream().map(Object::toString).toList());
        var builder = new ProcessBuilder(START_SCRIPT.toString(), config.toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        layout.folder().resolve("server-" + id + ".log").toFile()));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        // Several young JVMs share the machine, whose cores their optimising compilers would fill by themselves.
        builder.environment().put("KAFKA_OPTS", "-XX:TieredStopAtLevel=1");
        builder.environment()
                .put("MILLRACE_PID_DIR", layout.folder().resolve("pids").toString());
        processes.put(id, builder.start());
    }
}
