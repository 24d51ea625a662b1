package io.millrace.core.settings;

import java.util.HashMap;
import java.util.Map;

/** The least settings that make a broker with an authorizer. */
public final class TestBrokerConfig {
    private TestBrokerConfig() {}

    public static NodeConfig with(Map<String, String> more) {
        var settings = new HashMap<>(Map.of(
                "log.dirs", "/data",
                "node.id", "1",
                "process.roles", "broker",
                "controller.listener.names", "CONTROLLER",
                "controller.quorum.voters", "2@localhost:9093",
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer"));
        settings.putAll(more);
        return NodeConfig.of(settings);
    }
}
