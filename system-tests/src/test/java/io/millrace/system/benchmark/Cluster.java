package io.millrace.system.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.metadata.Address;
import io.millrace.system.security.Authority;
import io.millrace.testkit.ClusterLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;

/** Combined nodes of one product, as processes on loopback. Closing it, or ending the JVM, leaves nothing behind. */
final class Cluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final int HEAP_MIB = 1024;
    private static final int LOG_LINES_SHOWN = 10;
    private static final int LIFE_CHECK_INTERVAL_MS = 200;

    private final Product product;
    private final ClusterLayout layout;
    private final int replicas;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final Thread cleanUp = new Thread(this::destroy);
    private final Admin admin;
    private final Map<String, String> clientsTls = new HashMap<>();

    Cluster(Product product, int nodes, boolean hasTls) throws Exception {
        this.product = product;
        replicas = Math.min(nodes, 3);
        Path folder = Files.createTempDirectory("millrace-benchmark");
        var settings = new HashMap<>(Map.of(
                "offsets.topic.replication.factor", Integer.toString(replicas),
                "transaction.state.log.replication.factor", Integer.toString(replicas),
                "transaction.state.log.min.isr", replicas > 2 ? "2" : "1"));
        if (hasTls) {
            var authority = new Authority(folder);
            clientsTls.putAll(authority.trust());
            clientsTls.putAll(authority.keys(authority.issue("CN=benchmark"), "PKCS12"));
            settings.putAll(clientsTls);
            settings.putAll(Map.of(
                    "listener.security.protocol.map",
                    "PLAINTEXT:SSL,CONTROLLER:SSL",
                    "inter.broker.listener.name",
                    "PLAINTEXT",
                    "ssl.client.auth",
                    "required"));
            clientsTls.put("security.protocol", "SSL");
        }
        layout = new ClusterLayout(folder, ClusterLayout.combined(nodes), settings);
        Runtime.getRuntime().addShutdownHook(cleanUp);
        admin = Admin.create(clientSettings(Map.of("default.api.timeout.ms", (int) PATIENCE.toMillis())));
    }

    /** Formats and starts the nodes, and waits until all of them serve. */
    void start() throws Exception {
        for (int id : layout.nodeIds()) {
            Files.write(
                    configOf(id),
                    layout.settings(id).entrySet().stream()
                            .map(Object::toString)
                            .toList());
            if (launch(product.format(configOf(id), layout.clusterId()), id).waitFor() != 0) {
                throw new IllegalStateException("Formatting failed: " + endOfLog(id));
            }
        }
        launchAll(HEAP_MIB);
        await().atMost(PATIENCE)
                .until(() -> resultOf(admin.describeCluster().nodes()).size() == processes.size());
    }

    /** Stops the nodes cleanly. */
    void stop() throws Exception {
        processes.forEach(Process::destroy);
        for (Process process : processes) {
            process.onExit().get(PATIENCE.toMillis(), MILLISECONDS);
        }
    }

    /** Starts nodes that are down, and does not wait for them. */
    void launchAll(int heapMiB) throws IOException {
        processes.clear();
        for (int id : layout.nodeIds()) {
            launch(product.start(configOf(id), heapMiB), id);
        }
    }

    /** Sends a node a signal, such as STOP. */
    void signal(int id, String name) throws Exception {
        Process kill = new ProcessBuilder(
                        "sh",
                        "-c",
                        "kill -" + name + " " + processes.get(id - 1).pid())
                .start();
        assertThat(kill.waitFor()).isZero();
    }

    Product product() {
        return product;
    }

    String bootstrapServers() {
        return layout.bootstrapServers();
    }

    List<Address> addresses() {
        return layout.nodeIds().stream().map(layout::address).toList();
    }

    Admin admin() {
        return admin;
    }

    /** No more than it takes to get in. */
    Map<String, Object> wayIn() {
        var settings = new HashMap<String, Object>(clientsTls);
        settings.put("bootstrap.servers", layout.bootstrapServers());
        return settings;
    }

    Map<String, Object> clientSettings(Map<String, Object> own) {
        var settings = new HashMap<>(own);
        settings.putAll(clientsTls);
        settings.put("bootstrap.servers", layout.bootstrapServers());
        // Otherwise a client's pauses would count towards a broker's start.
        settings.put("reconnect.backoff.max.ms", 100);
        settings.put("retry.backoff.max.ms", 100);
        return settings;
    }

    void createTopic(String name, int partitions) throws Exception {
        resultOf(admin.createTopics(List.of(new NewTopic(name, partitions, (short) replicas)))
                .all());
    }

    void deleteTopic(String name) throws Exception {
        resultOf(admin.deleteTopics(List.of(name)).all());
        await().atMost(PATIENCE)
                .until(() -> !resultOf(admin.listTopics().names()).contains(name));
    }

    /** A figure does not count if it was bought by leaving a replica behind. */
    void requireAllInSync() throws Exception {
        var options = new ListTopicsOptions().listInternal(true);
        var names = resultOf(admin.listTopics(options).names());
        resultOf(admin.describeTopics(names).allTopicNames()).forEach((name, topic) -> {
            if (topic.partitions().stream()
                    .anyMatch(partition -> partition.isr().size() != replicas)) {
                throw new IllegalStateException(name + " does not have " + replicas + " replicas in sync");
            }
        });
    }

    /** Waits for a client's call, but not beyond the death of a node. */
    <T> T resultOf(Future<T> call) throws InterruptedException, ExecutionException {
        while (true) {
            try {
                return call.get(LIFE_CHECK_INTERVAL_MS, MILLISECONDS);
            } catch (TimeoutException stillUnderWay) {
                for (int i = 0; i < processes.size(); i++) {
                    if (!processes.get(i).isAlive()) {
                        throw new IllegalStateException(
                                "Node " + (i + 1) + " has died: " + endOfLog(i + 1), stillUnderWay);
                    }
                }
            }
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        destroy();
        Runtime.getRuntime().removeShutdownHook(cleanUp);
    }

    private Process launch(ProcessBuilder builder, int id) throws IOException {
        Process process = builder.redirectErrorStream(true)
                .redirectOutput(logOf(id).toFile())
                .start();
        processes.add(process);
        return process;
    }

    private synchronized void destroy() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        if (Files.exists(layout.folder())) {
            try (Stream<Path> files = Files.walk(layout.folder())) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private String endOfLog(int id) {
        try {
            List<String> lines = Files.readAllLines(logOf(id));
            return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_LINES_SHOWN), lines.size()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path configOf(int id) {
        return layout.folder().resolve("server-" + id + ".properties");
    }

    private Path logOf(int id) {
        return layout.folder().resolve("server-" + id + ".log");
    }
}
