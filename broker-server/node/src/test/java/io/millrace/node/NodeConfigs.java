package io.millrace.node;

import io.millrace.core.settings.NodeConfig;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Settings for nodes on loopback. */
public final class NodeConfigs {
    private NodeConfigs() {}

    /** Node 1, a broker whose quorum is elsewhere. */
    public static NodeConfig broker(List<Path> logDirs, Map<String, String> overrides) {
        var settings = new HashMap<String, String>();
        settings.put("node.id", "1");
        settings.put("process.roles", "broker");
        settings.put("listeners", "PLAINTEXT://127.0.0.1:0");
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "2@127.0.0.1:9093");
        settings.put("log.dirs", logDirs.stream().map(Path::toString).collect(Collectors.joining(",")));
        settings.putAll(overrides);
        return NodeConfig.of(settings);
    }

    /** Node 1, a broker that is its quorum's only voter. */
    public static NodeConfig combined(Path logDir, int clientPort, int controllerPort, Map<String, String> overrides) {
        var settings = new HashMap<String, String>();
        settings.put("process.roles", "broker,controller");
        settings.put("num.network.threads", "4");
        settings.put("listeners", "PLAINTEXT://127.0.0.1:" + clientPort + ",CONTROLLER://127.0.0.1:" + controllerPort);
        settings.put("controller.quorum.voters", "1@127.0.0.1:" + controllerPort);
        settings.putAll(overrides);
        return broker(List.of(logDir), settings);
    }
}
