package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.Flags;
import io.millrace.cli.features.FeatureArguments;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.NodeStorage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "format",
        description = "Formats a node's directories for a cluster. Needed once, before its first start.")
final class FormatCommand implements Runnable {
    /** Kafka requires a directory id at the end. Millrace's voters exchange their ids, so it is optional. */
    private static final Pattern VOTER = Pattern.compile(
            "(?<id>\\d{1,9})@(?:\\[(?<ipv6>[\\w:.%-]+)]|(?<name>[\\w.-]+)):(?<port>\\d{1,5})(?::(?:(?<directory>[\\w-]{22})|[\\w-]+))?");

    private static final int MAX_PORT = 65_535;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            required = true,
            description = "The node's settings.")
    private Path file = Path.of("");

    @Option(
            names = {"-t", "--cluster-id"},
            paramLabel = "ID",
            required = true,
            description = "The same on every node; see random-uuid.")
    private String clusterId = "";

    @Option(
            names = {"-s", "--standalone"},
            description = "Make this node the only controller.")
    private boolean standalone;

    @Option(
            names = {"-I", "--initial-controllers"},
            paramLabel = "ID@HOST:PORT,...",
            description = "The controllers; the same list on each of them.")
    private @Nullable String initialControllers;

    @Option(
            names = {"-N", "--no-initial-controllers"},
            description = "For a broker, or a controller that is to be added to a running quorum.")
    private boolean noInitialControllers;

    @Option(
            names = {"-g", "--ignore-formatted"},
            description = "Skip directories that are already formatted.")
    private boolean ignoreFormatted;

    @Option(
            names = {"-S", "--add-scram"},
            paramLabel = "SCRAM-SHA-256=[name=USER,password=PASSWORD]",
            description = "A user that the cluster starts with; the same on each controller.")
    private List<String> firstUsers = new ArrayList<>();

    @Option(
            names = {"-r", "--release-version"},
            paramLabel = "VERSION",
            description = "The metadata.version that a new cluster starts at. Default: the newest.")
    private @Nullable String releaseVersion;

    @Option(
            names = {"-f", "--feature"},
            paramLabel = "NAME=LEVEL",
            description = "A feature's level in a new cluster; the same on each controller.")
    private List<String> features = new ArrayList<>();

    @Override
    public void run() {
        require(
                Flags.countGiven(standalone, initialControllers != null, noInitialControllers) <= 1,
                "Choose at most one of --standalone, --initial-controllers and --no-initial-controllers");
        NodeConfig config = NodeConfig.load(file, Map.of());
        Consumer<String> warn = warning -> System.err.println("Warning: " + warning);
        config.warnings().forEach(warn);
        Map<Integer, Endpoint> voters = initialControllers == null ? Map.of() : parseVoters(initialControllers);
        List<Path> formatted = NodeStorage.format(
                config,
                new FormatRequest(
                        clusterId,
                        standalone,
                        voters,
                        directoryIdOf(config.nodeId()),
                        noInitialControllers,
                        ignoreFormatted,
                        ScramArguments.parse(firstUsers),
                        FeatureArguments.forNewCluster(releaseVersion, features, warn)));
        formatted.forEach(
                directory -> System.out.println("Formatting " + directory + " for cluster " + clusterId + "."));
        if (formatted.isEmpty()) {
            System.out.println("All of the log directories are already formatted.");
        }
    }

    private @Nullable UUID directoryIdOf(int nodeId) {
        return Stream.ofNullable(initialControllers)
                .flatMap(text -> Stream.of(text.split(",")))
                .map(item -> VOTER.matcher(item.strip()))
                .filter(parts -> parts.matches() && Integer.parseInt(parts.group("id")) == nodeId)
                .flatMap(parts -> Stream.ofNullable(parts.group("directory")))
                .map(Uuids::parse)
                .filter(id -> !id.equals(Uuids.ZERO))
                .findAny()
                .orElse(null);
    }

    private static Map<Integer, Endpoint> parseVoters(String text) {
        var voters = new TreeMap<Integer, Endpoint>();
        for (String item : text.split(",", -1)) {
            Matcher parts = VOTER.matcher(item.strip());
            int port = parts.matches() ? Integer.parseInt(parts.group("port")) : 0;
            require(port > 0 && port <= MAX_PORT, "--initial-controllers takes ID@HOST:PORT, not '" + item + "'");
            String host = parts.group("name") == null ? parts.group("ipv6") : parts.group("name");
            int id = Integer.parseInt(parts.group("id"));
            require(
                    voters.put(id, new Endpoint(host, port)) == null,
                    "--initial-controllers names node " + id + " twice");
        }
        return voters;
    }
}
