package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads {@code k1=v1,k2=[a,b]}, in which brackets keep a list's commas from ending its pair. */
final class ConfigPairs {
    private ConfigPairs() {}

    static Map<String, String> parse(String text) {
        var pairs = new LinkedHashMap<String, String>();
        for (String pair : split(text)) {
            int equals = pair.indexOf('=');
            require(
                    equals > 0,
                    "--add-config takes KEY=VALUE, not " + shown(pair, text) + "; a list goes in brackets, as in"
                            + " cleanup.policy=[compact,delete]");
            pairs.put(
                    pair.substring(0, equals).strip(),
                    pair.substring(equals + 1).strip());
        }
        return pairs;
    }

    private static String shown(String pair, String text) {
        return mayHoldSecret(text) ? "a bare word" : "'" + pair + "'";
    }

    private static boolean mayHoldSecret(String text) {
        return text.matches("(?is).*(password|scram|ssl\\.|sasl\\.).*");
    }

    /** Also drops the outer brackets. */
    private static List<String> split(String text) {
        var pairs = new ArrayList<String>();
        var pair = new StringBuilder();
        int depth = 0;
        for (int i = 0; i < text.length() && depth >= 0; i++) {
            char character = text.charAt(i);
            depth += character == '[' ? 1 : character == ']' ? -1 : 0;
            boolean isOuterBracket = (character == '[' && depth == 1) || (character == ']' && depth == 0);
            if (character == ',' && depth == 0) {
                pairs.add(pair.toString());
                pair.setLength(0);
            } else if (!isOuterBracket) {
                pair.append(character);
            }
        }
        require(
                depth == 0,
                "--add-config has a bracket without its partner" + (mayHoldSecret(text) ? "" : ": " + text));
        pairs.add(pair.toString());
        return pairs.stream().map(String::strip).filter(each -> !each.isEmpty()).toList();
    }
}
