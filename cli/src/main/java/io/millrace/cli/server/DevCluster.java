package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.startup.FormatRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A development cluster's directories and ports. Node ids start at 1. Voters store each other's addresses, so the
 * controller ports are saved in the data directory; the client ports may change from run to run.
 */
record DevCluster(Path directory, String clusterId, int firstClientPort, List<Integer> controllerPorts) {
    private static final String HOST = "127.0.0.1";
    private static final String FILE = "dev.properties";
    private static final int FORMAT_VERSION = 1;

    // Below the ephemeral range, so that no outgoing connection takes one between runs.
    private static final int FIRST_CONTROLLER_PORT = 20_000;
    private static final int END_CONTROLLER_PORT = 32_000;

    /** Fails the command, having changed nothing, if a port is busy or the directory has another number of nodes. */
    static DevCluster open(Path directory, int nodes, int firstClientPort) throws IOException {
        boolean isNew = !Files.exists(directory.resolve(FILE));
        DevCluster layout = isNew
                ? new DevCluster(
                        directory, Uuids.format(Uuids.random()), firstClientPort, freePorts(nodes, firstClientPort))
                : read(directory, firstClientPort);
        if (layout.nodes() != nodes) {
            throw cannotStart(directory + " holds a cluster of " + layout.nodes() + " node(s): use --nodes "
                    + layout.nodes() + ", or another --data-dir");
        }
        layout.requireFreePorts();
        if (isNew) {
            layout.write();
        }
        return layout;
    }

    int nodes() {
        return controllerPorts.size();
    }

    String bootstrapServers() {
        return nodeIds().mapToObj(id -> "localhost:" + clientPort(id)).collect(joining(","));
    }

    FormatRequest formatRequest() {
        return new FormatRequest(clusterId, nodes() == 1, Map.of(), null, false, true, Map.of());
    }

    List<NodeConfig> configs() {
        return nodeIds().mapToObj(this::config).toList();
    }

    private NodeConfig config(int id) {
        int copies = Math.min(nodes(), 3);
        var settings = new HashMap<String, String>();
        settings.put("node.id", String.valueOf(id));
        settings.put("process.roles", "broker,controller");
        settings.put(
                "listeners", "PLAINTEXT://" + HOST + ":" + clientPort(id) + ",CONTROLLER://" + controllerAddress(id));
        settings.put("controller.listener.names", "CONTROLLER");
        if (nodes() == 1) {
            settings.put("controller.quorum.bootstrap.servers", controllerAddress(id));
        } else {
            settings.put(
                    "controller.quorum.voters",
                    nodeIds()
                            .mapToObj(each -> each + "@" + controllerAddress(each))
                            .collect(joining(",")));
        }
        settings.put("log.dirs", directory.resolve("node-" + id).toString());
        settings.put("default.replication.factor", String.valueOf(copies));
        settings.put("min.insync.replicas", copies == 3 ? "2" : "1");
        // All nodes stop together, so no broker is left to take over leadership.
        settings.put("controlled.shutdown.enable", "false");
        return NodeConfig.of(settings);
    }

    private IntStream nodeIds() {
        return IntStream.rangeClosed(1, nodes());
    }

    private int clientPort(int id) {
        return firstClientPort + id - 1;
    }

    private String controllerAddress(int id) {
        return HOST + ":" + controllerPorts.get(id - 1);
    }

    private void requireFreePorts() {
        for (int port : nodeIds().map(this::clientPort).toArray()) {
            if (!isFree(port) || controllerPorts.contains(port)) {
                throw cannotStart("Port " + port + " is in use or reserved: free it, or choose another with --port");
            }
        }
        for (int port : controllerPorts) {
            if (!isFree(port)) {
                throw cannotStart("Port " + port + ", which the controllers of " + directory
                        + " need, is in use; is that cluster running already?");
            }
        }
    }

    private static DevCluster read(Path directory, int firstClientPort) throws IOException {
        Properties stored = DurableFiles.readVersioned(directory.resolve(FILE), FORMAT_VERSION);
        String ports = stored.getProperty("controller.ports", "");
        if (!ports.matches("\\d{1,5}(,\\d{1,5})*")) {
            throw new IOException(directory.resolve(FILE) + " is damaged");
        }
        List<Integer> kept = Stream.of(ports.split(",")).map(Integer::valueOf).toList();
        // A single voter may change its address, so it takes a free port on each run.
        List<Integer> usable = kept.size() == 1 ? freePorts(1, firstClientPort) : kept;
        return new DevCluster(directory, stored.getProperty("cluster.id", ""), firstClientPort, usable);
    }

    private void write() throws IOException {
        String ports = controllerPorts.stream().map(String::valueOf).collect(joining(","));
        String text = "version=" + FORMAT_VERSION + "\ncluster.id=" + clusterId + "\ncontroller.ports=" + ports + "\n";
        DurableFiles.write(Files.createDirectories(directory).resolve(FILE), text.getBytes(UTF_8));
    }

    private static List<Integer> freePorts(int count, int firstClientPort) {
        return ThreadLocalRandom.current()
                .ints(END_CONTROLLER_PORT - FIRST_CONTROLLER_PORT, FIRST_CONTROLLER_PORT, END_CONTROLLER_PORT)
                .distinct()
                .filter(port -> (port < firstClientPort || port >= firstClientPort + count) && isFree(port))
                .limit(count)
                .boxed()
                .toList();
    }

    private static boolean isFree(int port) {
        try (var probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    private static CommandFailure cannotStart(String message) {
        return new CommandFailure(CANNOT_START, message);
    }
}
