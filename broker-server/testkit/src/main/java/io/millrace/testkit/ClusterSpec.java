package io.millrace.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster that is yet to get its directory and ports.
 *
 * @param roles each node's {@code process.roles}
 * @param keptDirectory where the data outlives the cluster; null for a temporary directory
 * @param firstPort the first node's, from which the others count up; 0 for any free ones
 */
public record ClusterSpec(
        List<String> roles,
        Map<String, String> settings,
        @Nullable Path keptDirectory,
        int firstPort) {

    ClusterLayout layOut() {
        int nodes = roles.size();
        List<Integer> clientPorts = firstPort == 0
                ? FreePorts.next(nodes)
                : IntStream.range(firstPort, firstPort + nodes).boxed().toList();
        try {
            return keptDirectory == null
                    ? new ClusterLayout(
                            Files.createTempDirectory("millrace-"),
                            roles,
                            settings,
                            ClusterIdentity.fresh(nodes),
                            clientPorts)
                    : new ClusterLayout(
                            keptDirectory,
                            roles,
                            settings,
                            ClusterIdentity.keptIn(keptDirectory, clientPorts),
                            clientPorts);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot prepare the cluster's directory: " + e, e);
        }
    }
}
