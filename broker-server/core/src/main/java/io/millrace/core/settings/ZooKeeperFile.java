package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Recognises the file of a broker that ran with ZooKeeper, and says which lines make it a node's. */
final class ZooKeeperFile {
    private ZooKeeperFile() {}

    /** Beside {@code process.roles}, ZooKeeper's keys are left over from a migration, and only draw a warning. */
    static void refuse(Map<String, String> given) {
        List<String> keys = given.keySet().stream().filter(ZooKeeperFile::isKey).toList();
        if (keys.isEmpty() || !given.getOrDefault("process.roles", "").isEmpty()) {
            return;
        }
        throw new InvalidSettingException(
                "This is the file of a broker that runs with ZooKeeper, which Millrace does not use."
                        + " Remove " + keys.stream().map(Text::printable).collect(Collectors.joining(", "))
                        + ", give log.dirs empty directories, and for a single node use these lines: "
                        + String.join("  ", replacementLines(given))
                        + "  (for several nodes, list each controller in controller.quorum.voters)");
    }

    static boolean isKey(String key) {
        return key.startsWith("zookeeper.");
    }

    private static List<String> replacementLines(Map<String, String> given) {
        String brokerId = given.getOrDefault("broker.id", "");
        String id = brokerId.matches("\\d{1,9}") ? brokerId : "1";
        List<String> listeners = Text.splitAtCommas(given.getOrDefault(
                "listeners",
                "PLAINTEXT://" + given.getOrDefault("host.name", "") + ":" + given.getOrDefault("port", "9092")));
        int port = IntStream.iterate(9093, each -> each + 1)
                .filter(each -> listeners.stream().noneMatch(listener -> listener.endsWith(":" + each)))
                .findFirst()
                .orElseThrow();
        List<String> protocols = Text.splitAtCommas(given.getOrDefault(
                "listener.security.protocol.map", BrokerSettings.LISTENER_SECURITY_PROTOCOL_MAP.defaultText()));
        var lines = new ArrayList<>(List.of(
                "process.roles=broker,controller",
                "node.id=" + id,
                "listeners=" + String.join(",", listeners) + ",CONTROLLER://localhost:" + port,
                "controller.listener.names=CONTROLLER",
                "listener.security.protocol.map=" + String.join(",", protocols) + ",CONTROLLER:PLAINTEXT",
                "controller.quorum.voters=" + id + "@localhost:" + port));
        if (!given.getOrDefault("authorizer.class.name", "").isEmpty()) {
            lines.add("authorizer.class.name="
                    + SecuritySettings.AUTHORIZER.type().expectation());
        }
        return lines;
    }
}
