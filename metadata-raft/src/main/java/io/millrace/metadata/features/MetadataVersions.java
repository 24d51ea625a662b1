package io.millrace.metadata.features;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import java.util.List;

/**
 * Maps each {@link FeatureLevel} to one of Kafka's values of {@code metadata.version}. Consoles derive a broker's Kafka
 * release from that value, so it names the release whose protocol Millrace speaks. It says nothing about stored formats.
 */
public final class MetadataVersions {
    /** Kafka's names, from level 1 on. Kafka's numbers for them must be consecutive, since ApiVersions gives a range. */
    private static final List<String> NAMES = List.of("4.4-IV1", "4.4-IV2");

    private static final int NUMBER_OF_FIRST = 32;

    private MetadataVersions() {}

    public static int ofLevel(int level) {
        return NUMBER_OF_FIRST + level - 1;
    }

    public static int toLevel(int metadataVersion) {
        return metadataVersion - NUMBER_OF_FIRST + 1;
    }

    /** Kafka's name, or for a number of a later release what Kafka's tools print for one. */
    public static String nameOf(int metadataVersion) {
        int level = toLevel(metadataVersion);
        return level >= 1 && level <= NAMES.size() ? NAMES.get(level - 1) : "UNKNOWN " + metadataVersion;
    }

    /** The number for a name. As in Kafka, 4.4 and 4.4.1 stand for the last version of that release. */
    public static Outcome<Integer> parse(String text) {
        String release = text.replaceFirst("^(\\d+\\.\\d+)\\.\\d+$", "$1");
        for (int level = NAMES.size(); level >= 1; level--) {
            String name = NAMES.get(level - 1);
            if (name.equals(text) || name.startsWith(release + "-")) {
                return Outcome.ok(ofLevel(level));
            }
        }
        return Outcome.refused(
                ErrorCode.INVALID_UPDATE_VERSION,
                "Unknown metadata.version " + Text.quote(text) + ". Supported metadata.version are: "
                        + String.join(", ", NAMES));
    }
}
