package io.millrace.cli.cluster;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.Address;
import io.millrace.common.Uuids;
import io.millrace.node.storage.DirectoryIdentity;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The controller that add-controller adds as a voter, read from its settings and its meta.properties. As with Kafka's
 * tool, the file needs only the few settings that are read here.
 *
 * @param address as host:port
 */
record NewControllerConfig(int id, String directoryId, String listenerName, String address) {
    private static final String ADVICE = "; give the new controller's settings as --command-config";

    static NewControllerConfig describedBy(Map<String, String> settings) {
        String id = items(settings, "node.id", "broker.id").get(0);
        require(id.matches("\\d{1,9}"), "node.id must be a number that is not negative, unlike '" + id + "'");
        require(items(settings, "process.roles").contains("controller"), "process.roles lacks controller" + ADVICE);
        Path directory = Path.of(
                items(settings, "metadata.log.dir", "log.dirs", "log.dir").get(0));
        DirectoryIdentity identity = DirectoryIdentity.read(directory);
        if (identity == null) {
            throw new CommandFailure("Unable to read meta.properties from " + directory
                    + "; run this on the new controller, after kafka-storage.sh format");
        }
        require(
                identity.nodeId() == Integer.parseInt(id),
                "node.id is " + id + ", but " + directory + " belongs to node " + identity.nodeId());
        String name = items(settings, "controller.listener.names").get(0).toUpperCase(Locale.ROOT);
        return new NewControllerConfig(
                identity.nodeId(), Uuids.format(identity.directoryId()), name, address(settings, name, id));
    }

    /** The first configured address that has a host; otherwise this machine's name, as the node would advertise. */
    private static String address(Map<String, String> settings, String listenerName, String id) {
        List<String> addresses = Stream.of(
                        after(listenerName + "://", settings.get("advertised.listeners")),
                        after(listenerName + "://", settings.get("listeners")),
                        after(id + "@", settings.get("controller.quorum.voters")))
                .flatMap(Function.identity())
                .toList();
        require(!addresses.isEmpty(), "Cannot find information about controller listener name: " + listenerName);
        addresses.forEach(address -> require(address.matches(".*:\\d{1,5}"), "'" + address + "' is not host:port"));
        return addresses.stream()
                .filter(address -> !address.matches("(|0\\.0\\.0\\.0|\\[::]):\\d+"))
                .findFirst()
                .orElseGet(() ->
                        machineName() + ":" + Address.parse(addresses.get(0)).port());
    }

    private static String machineName() {
        try {
            return InetAddress.getLocalHost().getCanonicalHostName();
        } catch (UnknownHostException e) {
            return "localhost";
        }
    }

    private static Stream<String> after(String prefix, @Nullable String list) {
        return split(list)
                .filter(item -> item.regionMatches(true, 0, prefix, 0, prefix.length()))
                .map(item -> item.substring(prefix.length()));
    }

    /** The comma-separated values of the first key that has any. */
    private static List<String> items(Map<String, String> settings, String... keys) {
        return Stream.of(keys)
                .map(key -> split(settings.get(key)).toList())
                .filter(items -> !items.isEmpty())
                .findFirst()
                .orElseThrow(() -> new CommandFailure(String.join(" or ", keys) + " is not set" + ADVICE));
    }

    private static Stream<String> split(@Nullable String list) {
        return list == null
                ? Stream.of()
                : Stream.of(list.split(",")).map(String::strip).filter(item -> !item.isEmpty());
    }
}
