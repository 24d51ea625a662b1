package io.millrace.system.benchmark;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.cluster.LogFiles;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The processes and files of a cluster. Closing it, or ending the JVM, leaves nothing behind. */
final class NodeProcesses implements AutoCloseable {
    private static final int LOG_LINES_SHOWN = 10;

    private final Product product;
    private final ClusterLayout layout;
    private final String heap;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final Thread cleanUp = new Thread(this::destroy);

    /** Without options for the heap, it is as the product ships. */
    NodeProcesses(Product product, ClusterLayout layout, String heap) {
        this.product = product;
        this.layout = layout;
        this.heap = heap;
        Runtime.getRuntime().addShutdownHook(cleanUp);
    }

    /** Ends the nodes that run, and drops their data. */
    void formatAnew() throws Exception {
        kill();
        for (int id : layout.nodeIds()) {
            LogFiles.delete(layout.logDirectory(id));
            Scripts.writeProperties(configOf(id), layout.settings(id));
            if (launch(product.format(configOf(id), layout.clusterId()), id).waitFor() != 0) {
                throw new IllegalStateException("Formatting failed: " + endOfLog(id));
            }
        }
        processes.clear();
    }

    /** Starts all nodes, and does not wait for them. */
    void launchAll() throws IOException {
        launchAll(heap);
    }

    void launchAll(String heapOptions) throws IOException {
        for (int id : layout.nodeIds()) {
            launch(product.start(configOf(id), heapOptions), id);
        }
    }

    /** Sends SIGTERM, and waits for the clean shutdown. */
    void stop() throws Exception {
        processes.forEach(Process::destroy);
        for (Process process : processes) {
            process.onExit().get(BenchmarkCluster.TIMEOUT.toMillis(), MILLISECONDS);
        }
        processes.clear();
    }

    void kill() {
        processes.forEach(Process::destroyForcibly);
        processes.forEach(process -> process.onExit().join());
        processes.clear();
    }

    /** Sends SIGKILL to one node. Until its {@link #relaunch}, {@link #requireAlive} throws. */
    void kill(int id) {
        processes.get(id - 1).destroyForcibly().onExit().join();
    }

    void relaunch(int id) throws IOException {
        processes.set(id - 1, start(product.start(configOf(id), heap), id));
    }

    /** {@code name} is a signal's, such as STOP. */
    void signal(int id, String name) throws Exception {
        signal(processes.get(id - 1), name);
    }

    static void signal(Process process, String name) throws Exception {
        run("sh", "-c", "kill -" + name + " " + process.pid());
    }

    /** Drops the segments from the page cache, which needs no root. The nodes must have stopped. */
    void evictSegments() throws Exception {
        run(
                "find",
                layout.directory().toString(),
                "-name",
                "0*.log",
                "-exec",
                "sync",
                "{}",
                ";",
                "-exec",
                "dd",
                "if={}",
                "iflag=nocache",
                "count=0",
                "status=none",
                ";");
    }

    boolean areLaunched() {
        return !processes.isEmpty();
    }

    /** Whether a Millrace node has yet to remove a directory of a deleted topic. */
    boolean holdFilesOf(String topic) throws IOException {
        for (int id : layout.nodeIds()) {
            try (Stream<Path> entries = Files.list(layout.logDirectory(id))) {
                if (entries.map(Path::toFile)
                        .anyMatch(entry -> entry.getName().startsWith(topic + "-") || isBeingDeleted(entry))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** The CPU time of all nodes together. */
    double cpuSeconds() {
        return processes.stream()
                        .mapToLong(process ->
                                process.info().totalCpuDuration().orElseThrow().toMillis())
                        .sum()
                / 1e3;
    }

    /** The largest node's resident memory, without the page cache. */
    double memoryMiB() throws IOException {
        long largestKiB = 0;
        for (Process process : processes) {
            String status = Files.readString(Path.of("/proc/" + process.pid() + "/status"));
            largestKiB = Math.max(largestKiB, Long.parseLong(status.replaceFirst("(?s).*RssAnon:\\s*(\\d+).*", "$1")));
        }
        return largestKiB / 1024.0;
    }

    void requireAlive() {
        for (int i = 0; i < processes.size(); i++) {
            if (!processes.get(i).isAlive()) {
                throw new IllegalStateException("Node " + (i + 1) + " has died: " + endOfLog(i + 1));
            }
        }
    }

    /** Closing deletes the logs, so a test that wants them copies them first. */
    void copyLogsTo(Path directory) throws IOException {
        Files.createDirectories(directory);
        for (int id : layout.nodeIds()) {
            if (Files.exists(logOf(id))) {
                Files.copy(logOf(id), directory.resolve(product + "-" + id + ".log"), REPLACE_EXISTING);
            }
        }
    }

    @Override
    public void close() {
        destroy();
        Runtime.getRuntime().removeShutdownHook(cleanUp);
    }

    /** A deleted replica's directory stays as an empty marker. */
    private static boolean isBeingDeleted(File directory) {
        String[] files = directory.getName().endsWith(".deleted") ? directory.list() : null;
        return files != null && files.length > 0;
    }

    private static void run(String... command) throws Exception {
        assertThat(new ProcessBuilder(command).inheritIO().start().waitFor()).isZero();
    }

    private Process launch(ProcessBuilder builder, int id) throws IOException {
        Process process = start(builder, id);
        processes.add(process);
        return process;
    }

    private Process start(ProcessBuilder builder, int id) throws IOException {
        return builder.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(logOf(id).toFile()))
                .start();
    }

    private synchronized void destroy() {
        kill();
        LogFiles.delete(layout.directory());
    }

    private String endOfLog(int id) {
        return endOf(logOf(id));
    }

    static String endOf(Path log) {
        try {
            List<String> lines = Files.readAllLines(log);
            return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_LINES_SHOWN), lines.size()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path configOf(int id) {
        return layout.directory().resolve("server-" + id + ".properties");
    }

    private Path logOf(int id) {
        return layout.directory().resolve("server-" + id + ".log");
    }
}
