package io.millrace.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** What a cluster must keep from run to run: its id and, since voters store each other's addresses, their ports. */
record ClusterIdentity(String clusterId, List<Integer> controllerPorts) {
    private static final String FILE = "embedded.properties";
    private static final int FORMAT_VERSION = 1;

    static ClusterIdentity fresh(int nodes) {
        return new ClusterIdentity(Uuids.format(Uuids.random()), FreePorts.next(nodes));
    }

    /** The identity that is stored in the directory, or else a fresh one, which is then stored there. */
    static ClusterIdentity keptIn(Path directory, List<Integer> clientPorts) throws IOException {
        int nodes = clientPorts.size();
        Path file = Files.createDirectories(directory).resolve(FILE);
        if (!Files.exists(file)) {
            fresh(nodes).write(file);
        }
        ClusterIdentity kept = read(file);
        if (kept.controllerPorts.size() != nodes) {
            throw new IllegalStateException(
                    directory + " holds a cluster of " + kept.controllerPorts.size() + " node(s), not " + nodes);
        }
        // A sole voter may change its address, but then has to claim its object store again.
        int port = kept.controllerPorts.get(0);
        boolean moves = nodes == 1 && (!FreePorts.isFree(port) || clientPorts.contains(port));
        return moves ? new ClusterIdentity(kept.clusterId, FreePorts.next(1)) : kept;
    }

    private static ClusterIdentity read(Path file) throws IOException {
        Properties stored = DurableFiles.readVersioned(file, FORMAT_VERSION);
        String clusterId = stored.getProperty("cluster.id", "");
        String ports = stored.getProperty("controller.ports", "");
        if (clusterId.isEmpty() || !ports.matches("\\d{1,5}(,\\d{1,5})*")) {
            throw new IOException(file + " is damaged");
        }
        return new ClusterIdentity(
                clusterId, Stream.of(ports.split(",")).map(Integer::valueOf).toList());
    }

    private void write(Path file) throws IOException {
        String ports = controllerPorts.stream().map(String::valueOf).collect(joining(","));
        String text = "version=" + FORMAT_VERSION + "\ncluster.id=" + clusterId + "\ncontroller.ports=" + ports + "\n";
        DurableFiles.write(file, text.getBytes(UTF_8));
    }
}
