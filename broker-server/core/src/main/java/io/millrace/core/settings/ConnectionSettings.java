package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.intFrom;

import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.NetworkTypes;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.Map;
import java.util.Optional;

/** The limits on a node's connections, and the options of its sockets. */
public final class ConnectionSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    private static final ValueType<Integer> BUFFER_BYTES =
            intFrom(-1).where("-1, or a whole number from 1 to 2147483647", bytes -> bytes != 0);

    public static final Setting<Integer> MAX_PER_IP = DECLARED.addDynamic(
            "max.connections.per.ip",
            intFrom(0),
            "2147483647",
            "The most connections that a broker holds from one IP address. With 0, only the addresses in the overrides may connect.");
    public static final Setting<Map<String, Integer>> PER_IP_OVERRIDES = DECLARED.addDynamic(
            "max.connections.per.ip.overrides",
            NetworkTypes.COUNTS_BY_HOST,
            "",
            "Hosts, by name or IP address, that have a limit of their own in place of `max.connections.per.ip`.");
    public static final Setting<Integer> MAX_CREATION_RATE = DECLARED.addDynamic(
            "max.connection.creation.rate",
            intFrom(0),
            "2147483647",
            "The most connections that a broker accepts in a second. Further ones wait.");
    public static final Setting<Integer> SEND_BUFFER_BYTES = DECLARED.add(
            "socket.send.buffer.bytes",
            BUFFER_BYTES,
            "102400",
            "SO_SNDBUF of the connections to a broker's listeners. Unless set, and with -1, the kernel sizes it.");
    public static final Setting<Integer> RECEIVE_BUFFER_BYTES = DECLARED.add(
            "socket.receive.buffer.bytes",
            BUFFER_BYTES,
            "102400",
            "SO_RCVBUF of the connections to a broker's listeners. Unless set, and with -1, the kernel sizes it.");
    public static final Setting<Integer> LISTEN_BACKLOG = DECLARED.add(
            "socket.listen.backlog.size",
            intFrom(1),
            "50",
            "The most connections that wait for a broker's listener to accept them. Unless set, the kernel's maximum.");
    public static final Setting<Integer> REPLICA_RECEIVE_BUFFER_BYTES = DECLARED.add(
            "replica.socket.receive.buffer.bytes",
            BUFFER_BYTES,
            "65536",
            "SO_RCVBUF of a follower's connections to its leaders. Unless set, and with -1, the kernel sizes it.");

    private ConnectionSettings() {}

    /** The value of a socket option, or empty if it is left to the kernel. */
    public static Optional<Integer> socketOption(NodeConfig config, Setting<Integer> setting) {
        return Optional.of(config.get(setting)).filter(value -> value > 0 && config.isInFile(setting));
    }

    /** A listener's own limit, which applies besides the node's. Integer.MAX_VALUE if it has none. */
    public static int limitOf(NodeConfig config, String listenerName, Setting<Integer> setting) {
        String own =
                config.layers().merged().texts().getOrDefault(ListenerKeys.prefixOf(listenerName) + setting.key(), "");
        return own.isEmpty() ? Integer.MAX_VALUE : setting.parse(own);
    }

    static void checkConsistent(SettingValues values) {
        if (values.get(MAX_PER_IP) == 0 && values.get(PER_IP_OVERRIDES).isEmpty()) {
            throw InvalidSettingException.of(MAX_PER_IP, "can be 0 only if " + PER_IP_OVERRIDES + " is set");
        }
    }
}
