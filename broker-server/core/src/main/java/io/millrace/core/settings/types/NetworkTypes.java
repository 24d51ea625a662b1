package io.millrace.core.settings.types;

import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry.DataType;
import io.netty.util.NetUtil;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** The syntax of listeners, voters and protocol maps. */
public final class NetworkTypes {
    public static final ValueType<String> PROTOCOL = ValueType.oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL");
    public static final ValueType<String> NAME = ValueType.TEXT
            .where("a listener's name", name -> name.matches("[\\w.-]+"))
            .map(name -> name.toUpperCase(Locale.ROOT));
    public static final ValueType<List<String>> NAMES = NAME.list("a list of listeners' names");
    public static final ValueType<List<Endpoint>> SERVERS =
            new ValueType<>(DataType.STRING, "", Endpoint::parseRemote).list("a list of host:port");
    public static final ValueType<Map<String, Endpoint>> LISTENERS =
            pairs("a list of NAME://host:port, each name once", NAME.parser(), "://", Endpoint::parse);
    public static final ValueType<Map<String, String>> PROTOCOL_MAP = pairs(
                    "a list of NAME:PROTOCOL, each name once", NAME.parser(), ":", PROTOCOL.parser())
            .shownAs(DataType.STRING);
    public static final ValueType<Map<Integer, Endpoint>> VOTERS =
            pairs("a list of id@host:port, each id once", ValueType.intFrom(0).parser(), "@", Endpoint::parseRemote);

    /** The count follows the last colon, so an IPv6 address needs no brackets. */
    public static final ValueType<Map<String, Integer>> COUNTS_BY_HOST = pairs(
                    "a list of host:count, each host once",
                    ValueType.TEXT.where("a host", NetworkTypes::isHost).parser(),
                    ":(?=[^:]*$)",
                    ValueType.intFrom(0).parser())
            .shownAs(DataType.STRING);

    private NetworkTypes() {}

    /** Whether the text has the form of a host name or an IP address. */
    public static boolean isHost(String text) {
        return text.matches("[\\w.-]{1,255}") || NetUtil.isValidIpV6Address(text);
    }

    private static <K, V> ValueType<Map<K, V>> pairs(
            String expectation, Function<String, K> left, String separator, Function<String, V> right) {
        return new ValueType<>(DataType.LIST, expectation, text -> {
            var pairs = new LinkedHashMap<K, V>();
            for (String item : Text.splitAtCommas(text)) {
                String[] halves = item.split(separator, 2);
                if (halves.length != 2
                        || pairs.put(left.apply(Text.strip(halves[0])), right.apply(Text.strip(halves[1]))) != null) {
                    throw new IllegalArgumentException();
                }
            }
            return Collections.unmodifiableMap(pairs);
        });
    }
}
