package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static io.millrace.cli.server.DevAddresses.LOOPBACK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.node.startup.FormatRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A development cluster's directories and ports. Node ids start at 1. Voters store each other's addresses, so the
 * controller ports are saved in the data directory; the client ports may change from run to run.
 */
record DevCluster(Path directory, String clusterId, DevAddresses addresses, List<Integer> controllerPorts) {
    private static final String FILE = "dev.properties";
    private static final int FORMAT_VERSION = 1;

    // Below the ephemeral range, so that no outgoing connection takes one between runs.
    private static final int FIRST_CONTROLLER_PORT = 20_000;
    private static final int END_CONTROLLER_PORT = 32_000;

    /** The settings that differ between the nodes, or that tie them together. */
    private static final Pattern OWN_SETTINGS =
            Pattern.compile("(node|broker)\\.id|process\\.roles|(advertised\\.)?listeners|(metadata\\.)?log\\.dirs?"
                    + "|controller\\.(listener\\.names|quorum\\.(voters|bootstrap\\.servers))");

    /** Changes nothing. Fails the command if a port is busy or the directory has another number of nodes. */
    static DevCluster open(Path directory, int nodes, DevAddresses addresses) throws IOException {
        DevCluster layout = Files.exists(directory.resolve(FILE))
                ? read(directory, addresses)
                : new DevCluster(directory, Uuids.format(Uuids.random()), addresses, freePorts(nodes, addresses));
        if (layout.nodes() != nodes) {
            throw cannotStart(directory + " holds a cluster of " + layout.nodes() + " node(s): use --nodes "
                    + layout.nodes() + ", or another --data-dir");
        }
        layout.requireFreePorts();

        return layout;
    }

    int nodes() {
        return controllerPorts.size();
    }

    String bootstrapServers() {
        return nodeIds().mapToObj(addresses::bootstrapServer).collect(joining(","));
    }

    FormatRequest formatRequest() {
        return new FormatRequest(clusterId, nodes() == 1, Map.of(), null, false, true, Map.of());
    }

    /** Each node's settings, with the user's on top. */
    List<NodeConfig> configs(Map<String, String> given) {
        List<String> own = given.keySet().stream()
                .map(String::strip)
                .filter(OWN_SETTINGS.asMatchPredicate())
                .sorted()
                .toList();
        if (!own.isEmpty()) {
            throw cannotStart("millrace dev sets " + String.join(", ", own)
                    + " itself; see --nodes, --port, --bind, --advertise and --data-dir");
        }
        return nodeIds().mapToObj(id -> config(id, given)).toList();
    }

    private NodeConfig config(int id, Map<String, String> given) {
        int copies = Math.min(nodes(), 3);
        var settings = new HashMap<String, String>();
        settings.put("node.id", String.valueOf(id));
        settings.put("process.roles", "broker,controller");
        settings.putAll(listeners(id));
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
        settings.putAll(given);
        return NodeConfig.of(settings);
    }

    private Map<String, String> listeners(int id) {
        String listeners = "PLAINTEXT://" + addresses.bound(id) + ",CONTROLLER://" + controllerAddress(id);
        if (addresses.advertised(id).equals(addresses.bound(id))) {
            return Map.of("listeners", listeners);
        }
        // The advertised address may work only from outside, as a container's published port does.
        return Map.of(
                "listeners",
                listeners + ",INTERNAL://" + LOOPBACK + ":0",
                "advertised.listeners",
                "PLAINTEXT://" + addresses.advertised(id),
                "inter.broker.listener.name",
                "INTERNAL",
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT");
    }

    private IntStream nodeIds() {
        return IntStream.rangeClosed(1, nodes());
    }

    private String controllerAddress(int id) {
        return LOOPBACK + ":" + controllerPorts.get(id - 1);
    }

    private void requireFreePorts() {
        for (Endpoint address : nodeIds().mapToObj(addresses::bound).toList()) {
            if (!DevAddresses.isFree(address) || controllerPorts.contains(address.port())) {
                throw cannotStart(
                        "Port " + address.port() + " is in use or reserved: free it, or choose another with --port");
            }
        }
        for (int port : controllerPorts) {
            if (!isFree(port)) {
                throw cannotStart("Port " + port + ", which the controllers of " + directory
                        + " need, is in use; is that cluster running already?");
            }
        }
    }

    private static DevCluster read(Path directory, DevAddresses addresses) throws IOException {
        Properties stored = DurableFiles.readVersioned(directory.resolve(FILE), FORMAT_VERSION);
        String ports = stored.getProperty("controller.ports", "");
        if (!ports.matches("\\d{1,5}(,\\d{1,5})*")) {
            throw new IOException(directory.resolve(FILE) + " is damaged");
        }
        List<Integer> kept = Stream.of(ports.split(",")).map(Integer::valueOf).toList();
        // A single voter may change its address, but then has to claim its object store again.
        boolean moves = kept.size() == 1
                && (!isFree(kept.get(0))
                        || kept.get(0) == addresses.firstBound().port());
        List<Integer> usable = moves ? freePorts(1, addresses) : kept;
        return new DevCluster(directory, stored.getProperty("cluster.id", ""), addresses, usable);
    }

    void saveIfNew() throws IOException {
        if (Files.exists(directory.resolve(FILE))) {
            return;
        }
        String ports = controllerPorts.stream().map(String::valueOf).collect(joining(","));
        String text = "version=" + FORMAT_VERSION + "\ncluster.id=" + clusterId + "\ncontroller.ports=" + ports + "\n";
        DurableFiles.write(Files.createDirectories(directory).resolve(FILE), text.getBytes(UTF_8));
    }

    private static List<Integer> freePorts(int count, DevAddresses addresses) {
        int firstClientPort = addresses.firstBound().port();
        return ThreadLocalRandom.current()
                .ints(END_CONTROLLER_PORT - FIRST_CONTROLLER_PORT, FIRST_CONTROLLER_PORT, END_CONTROLLER_PORT)
                .distinct()
                .filter(port -> (port < firstClientPort || port >= firstClientPort + count) && isFree(port))
                .limit(count)
                .boxed()
                .toList();
    }

    private static boolean isFree(int controllerPort) {
        return DevAddresses.isFree(new Endpoint(LOOPBACK, controllerPort));
    }

    private static CommandFailure cannotStart(String message) {
        return new CommandFailure(CANNOT_START, message);
    }
}
