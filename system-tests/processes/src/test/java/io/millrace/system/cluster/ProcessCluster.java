package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;

/** Three nodes by default, and any that are added, each a process of its own, started by the distribution's script. */
public final class ProcessCluster implements AutoCloseable {
    public final ClusterLayout layout;
    private final Map<Integer, Process> processes = new HashMap<>();
    private final Map<Integer, String> jvmOptions = new HashMap<>();
    private final Map<Integer, Path> scriptDirectories = new HashMap<>();
    private ProxiedNetwork network;
    private IntFunction<Path> givenConfigs;
    private String heap = "-Xms32m -Xmx1g";

    public ProcessCluster(Path directory) {
        this(directory, Map.of());
    }

    public ProcessCluster(Path directory, Map<String, String> settings) {
        this(directory, 3, settings);
    }

    public ProcessCluster(Path directory, int nodes, Map<String, String> settings) {
        layout = TestCluster.layOut(directory, ClusterLayout.combined(nodes), settings);
        layout.nodeIds().forEach(layout::format);
    }

    /** Nodes whose directories the test formats. */
    public ProcessCluster(ClusterLayout layout) {
        this.layout = layout;
    }

    /** Three nodes whose settings files the test has written, and whose directories it has formatted. */
    ProcessCluster(Path directory, IntFunction<Path> configs) {
        layout = TestCluster.layOut(directory, ClusterLayout.combined(3), Map.of());
        givenConfigs = configs;
    }

    /** One node that has been started with this {@code -Xmx}, and is ready. */
    public static ProcessCluster withHeap(Path directory, String maxHeap) throws IOException {
        return withHeap(directory, maxHeap, Map.of());
    }

    public static ProcessCluster withHeap(Path directory, String maxHeap, Map<String, String> settings)
            throws IOException {
        var cluster = new ProcessCluster(directory, 1, settings);
        cluster.setHeap(maxHeap);
        cluster.start();
        await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("is ready"));
        return cluster;
    }

    /** Applies to the node's later starts. */
    public void setJvmOptions(int id, String options) {
        jvmOptions.put(id, options);
    }

    /** Has the node's later starts run the distribution that this {@code bin} directory belongs to. */
    public void setScriptDirectory(int id, Path bin) {
        scriptDirectories.put(id, bin);
    }

    /** The {@code -Xmx} of later starts. */
    public void setHeap(String maxHeap) {
        heap = "-Xmx" + maxHeap;
    }

    public String output(int id) throws IOException {
        return Files.readString(layout.directory().resolve("server-" + id + ".log"));
    }

    /** Routes the traffic between nodes through links that can be cut. Call it before the first start. */
    ProxiedNetwork proxyNetwork() {
        network = new ProxiedNetwork(layout);
        return network;
    }

    boolean isRunning(int id) {
        return processes.containsKey(id);
    }

    /** The nodes whose processes have ended though the test did not stop them. */
    public List<Integer> crashed() {
        return processes.keySet().stream()
                .filter(id -> !processes.get(id).isAlive())
                .toList();
    }

    /** Starts every node that is down. */
    public void start() throws IOException {
        for (int id : layout.nodeIds()) {
            if (!processes.containsKey(id)) {
                start(id);
            }
        }
    }

    /** Starts one more node with these {@code process.roles}, and returns its id at once. It is not a voter. */
    int addNode(String roles) throws IOException {
        int id = layout.addNode(roles, Map.of());
        layout.format(id);
        start(id);
        return id;
    }

    public void kill(int id) {
        processes.get(id).destroyForcibly().onExit().join();
        forget(id);
    }

    /** Sends SIGSTOP: the node's connections stay open, and nothing answers on them. */
    void freeze(int id) throws IOException {
        signal("STOP", id);
    }

    void thaw(int id) throws IOException {
        signal("CONT", id);
    }

    /** Sends SIGTERM, and returns the exit code. */
    public int stop(int id) {
        Process process = processes.get(id);
        process.destroy();
        await().atMost(StockClients.TIMEOUT).until(() -> !process.isAlive());
        forget(id);
        return process.exitValue();
    }

    @Override
    public void close() {
        List.copyOf(processes.keySet()).forEach(this::kill);
    }

    private void forget(int id) {
        processes.remove(id);
        if (network != null) {
            network.onEnded(id);
        }
    }

    private void signal(String name, int id) throws IOException {
        Process kill = new ProcessBuilder(
                        "sh", "-c", "kill -" + name + " " + processes.get(id).pid())
                .start();
        assertThat(kill.onExit().join().exitValue()).isZero();
    }

    public void start(int id) throws IOException {

        Path config = layout.directory().resolve("server-" + id + ".properties");
        var settings = new TreeMap<>(layout.settings(id));
        String hosts = "";
        if (network != null) {
            settings.putAll(network.settings(id));
            hosts = " -Djdk.net.hosts.file=" + network.writeHostsFile(id);
            network.onStarted(id);
        }
        if (givenConfigs == null) {
            Scripts.writeProperties(config, settings);
        } else {
            config = givenConfigs.apply(id);
        }
        Path script = scriptDirectories.getOrDefault(id, Scripts.BIN).resolve("kafka-server-start.sh");
        var builder = new ProcessBuilder(script.toString(), config.toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        layout.directory().resolve("server-" + id + ".log").toFile()));
        builder.environment().put("KAFKA_HEAP_OPTS", heap);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("KAFKA_OPTS", Scripts.JVM_OPTIONS + hosts + " " + jvmOptions.getOrDefault(id, ""));
        builder.environment().put("XDG_CACHE_HOME", Scripts.sharedCache());
        builder.environment()
                .put("MILLRACE_PID_DIR", layout.directory().resolve("pids").toString());
        processes.put(id, builder.start());
    }
}
