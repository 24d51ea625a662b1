package io.millrace.core.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.metadata.image.ConfigResource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** The settings that one kind of resource has, and the rules for changing them. */
public abstract sealed class ConfigScope permits TopicScope, BrokerScope, GroupScope {
    /** Bounds one resource's keys and values together. It also keeps each of them within a protocol string. */
    private static final int MAX_BYTES = Short.MAX_VALUE;

    private static final int MAX_EDITS = 1000;

    public static ConfigScope of(ConfigResource resource, NodeConfig node) {
        return switch (resource.type()) {
            case TOPIC -> new TopicScope(node);
            case BROKER -> new BrokerScope(node.layers(), resource.equals(ConfigResource.CLUSTER));
            case GROUP -> new GroupScope(node);
        };
    }

    /** Whether the key is a known setting whose value is never a secret. */
    public static boolean isPublic(ConfigResource.Type type, String key) {
        return switch (type) {
            case TOPIC ->
                TopicSettings.all().stream().anyMatch(setting -> setting.key().equals(key));
            case GROUP -> GroupScope.has(key);
            case BROKER -> {
                NodeKey known = NodeKeys.find(key);
                yield known != null && !known.type().kind().isSensitive();
            }
        };
    }

    /** The settings of a resource that has these overrides, in order of name. */
    public abstract List<ConfigEntry> describe(Map<String, String> overrides);

    /** Applies all of the edits to a resource's overrides, or refuses them all. */
    public final Outcome<Map<String, String>> edit(Map<String, String> stored, List<ConfigEdit> edits) {
        return apply(stored, stored, edits);
    }

    /** Like {@link #edit}, but every override that no edit names is deleted. */
    public final Outcome<Map<String, String>> replace(Map<String, String> stored, List<ConfigEdit> edits) {
        return apply(Map.of(), stored, edits);
    }

    private Outcome<Map<String, String>> apply(
            Map<String, String> overrides, Map<String, String> stored, List<ConfigEdit> edits) {
        try {
            checkWellFormed(edits);
            var edited = new HashMap<>(overrides);
            for (ConfigEdit edit : edits) {
                String key = Text.strip(edit.name());
                if (edit.operation() == Operation.DELETE) {
                    edited.remove(key);
                } else {
                    String text = valueAfter(edit, key, edited);
                    // AlterConfigs, and tools that reconcile, send again what is stored, even if it has no effect.
                    if (!text.equals(stored.get(key))) {
                        text = normalise(key, text);
                        checkHasEffect(key, text);
                    }
                    edited.put(key, text);
                    checkSize(edited);
                }
            }
            checkConsistent(edited);
            return Outcome.ok(Map.copyOf(edited));
        } catch (InvalidSettingException e) {
            return Outcome.refused(requireNonNullElse(e.error(), errorForBadValue()), String.valueOf(e.getMessage()));
        }
    }

    /** Checks one setting, and gives its value as it is to be stored. */
    abstract String normalise(String key, String text);

    /** Refuses a valid value that would change nothing. */
    void checkHasEffect(String key, String text) {}

    /** Checks the rules that span several settings. */
    void checkConsistent(Map<String, String> overrides) {}

    ErrorCode errorForBadValue() {
        return ErrorCode.INVALID_CONFIG;
    }

    /** The list that an APPEND or SUBTRACT starts from: the effective value. */
    List<String> listOf(String key, Map<String, String> overrides) {
        return describe(overrides).stream()
                .filter(entry -> entry.name().equals(key) && entry.type() == ConfigEntry.DataType.LIST)
                .map(entry -> Text.splitAtCommas(requireNonNullElse(entry.value(), "")))
                .findAny()
                .orElseThrow(() -> new InvalidSettingException(
                        ErrorCode.INVALID_CONFIG,
                        Text.printable(key) + " is not a list, so nothing can be appended or subtracted"));
    }

    private String valueAfter(ConfigEdit edit, String key, Map<String, String> overrides) {
        String text = Text.strip(requireNonNullElse(edit.value(), ""));
        if (edit.operation() == Operation.SET) {
            return text;
        }
        var items = new LinkedHashSet<>(listOf(key, overrides));
        Text.splitAtCommas(text).forEach(edit.operation() == Operation.APPEND ? items::add : items::remove);
        return String.join(",", items);
    }

    private static void checkWellFormed(List<ConfigEdit> edits) {
        if (edits.size() > MAX_EDITS) {
            throw malformed("At most " + MAX_EDITS + " configs can be changed at once");
        }
        var seen = new HashSet<String>();
        for (ConfigEdit edit : edits) {
            if (!seen.add(Text.strip(edit.name()))) {
                throw malformed(Text.printable(edit.name()) + " is named more than once");
            }
            if (edit.value() == null && edit.operation() != Operation.DELETE) {
                throw malformed(Text.printable(edit.name()) + " needs a value");
            }
            if (edit.value() != null && edit.value().length() > MAX_BYTES) {
                throw tooLarge();
            }
        }
    }

    private static void checkSize(Map<String, String> overrides) {
        int bytes = overrides.entrySet().stream()
                .mapToInt(entry -> (entry.getKey() + entry.getValue()).getBytes(UTF_8).length)
                .sum();
        if (bytes > MAX_BYTES) {
            throw tooLarge();
        }
    }

    private static InvalidSettingException malformed(String message) {
        return new InvalidSettingException(ErrorCode.INVALID_REQUEST, message);
    }

    private static InvalidSettingException tooLarge() {
        return new InvalidSettingException(
                ErrorCode.INVALID_CONFIG, "The configs of one resource may take " + MAX_BYTES + " bytes");
    }
}
