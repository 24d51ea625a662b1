package io.millrace.cli.features;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.features.MetadataVersions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the values of --feature and --release-version. The errors are those of Kafka's tools. */
public final class FeatureArguments {
    /** Kafka's metadata versions that come before the one of level 1. */
    private static final Pattern EARLIER_KAFKA_RELEASE =
            Pattern.compile("(3\\.[3-9]|4\\.[0-3])(-IV\\d|\\.\\d+)?|4\\.4-IV0");

    private static final Set<String> ONLY_IN_KAFKA = Set.of("streams.version");

    private FeatureArguments() {}

    /**
     * The features that a new cluster is formatted with. Command lines that were written for Kafka keep working: what it
     * has and Millrace lacks draws a warning.
     */
    public static FinalizedFeatures forNewCluster(
            @Nullable String release, List<String> arguments, Consumer<String> warn) {
        FinalizedFeatures features = FinalizedFeatures.NEWEST;
        if (release != null) {
            features = EARLIER_KAFKA_RELEASE.matcher(release).matches()
                    ? features.withLevel(FeatureLevel.OLDEST)
                    : features.with(KafkaFeature.METADATA_VERSION, metadataVersion(release));
        }
        Map<String, Integer> levels = levels(arguments);
        Integer metadataVersion = levels.remove(KafkaFeature.METADATA_VERSION.featureName());
        if (metadataVersion != null) {
            require(release == null, "Give --release-version or --feature metadata.version, not both");
            int known = metadataVersion > 0
                    ? Math.max(metadataVersion, KafkaFeature.METADATA_VERSION.minLevel())
                    : metadataVersion;
            features = features.with(
                    valueOf(KafkaFeature.withLevel(KafkaFeature.METADATA_VERSION.featureName(), known)), known);
        }
        for (var level : levels.entrySet()) {
            features = withInitial(features, level.getKey(), level.getValue(), warn);
        }
        if (features.level() < FeatureLevel.NEWEST) {
            warn.accept("a new cluster will start at feature level " + features.level()
                    + ", and refuse newer features until you run: millrace upgrade finalize");
        }
        return features;
    }

    private static FinalizedFeatures withInitial(
            FinalizedFeatures features, String name, int level, Consumer<String> warn) {
        String ignored = name + "=" + level + " has no effect. ";
        if (ONLY_IN_KAFKA.contains(name)) {
            warn.accept(ignored + "Millrace does not have that feature.");
            return features;
        }
        if (level >= 0
                && KafkaFeature.named(name)
                        .filter(feature -> feature.minLevel() > level)
                        .isPresent()) {
            warn.accept(ignored + "That feature is always on.");
            return features;
        }
        FinalizedFeatures changed = features.with(valueOf(KafkaFeature.withLevel(name, level)), level);
        Outcome<Done> gate = FeatureGate.CHANGING_KAFKA_FEATURES.check(features);
        if (!gate.isOk() && !changed.equals(features)) {
            warn.accept(ignored + gate.message());
            return features;
        }
        return changed;
    }

    /** By name, from arguments of the form NAME=LEVEL. */
    static Map<String, Integer> levels(List<String> arguments) {
        var levels = new TreeMap<String, Integer>();
        for (String argument : arguments) {
            Map.Entry<String, Integer> level = level(argument);
            putOnce(levels, level.getKey(), level.getValue());
        }
        return levels;
    }

    static void putOnce(Map<String, Integer> levels, String name, int level) {
        require(levels.put(name, level) == null, "Feature " + name + " was specified more than once.");
    }

    static Map.Entry<String, Integer> level(String argument) {
        String problem = "Can't parse feature=level string " + argument + ": ";
        String[] parts = argument.split("=", 2);
        require(parts.length == 2, problem + "equals sign not found.");
        try {
            return Map.entry(Text.strip(parts[0]), (int) Short.parseShort(Text.strip(parts[1])));
        } catch (NumberFormatException e) {
            throw new CommandFailure(problem + "unable to parse " + parts[1] + " as a short.");
        }
    }

    static int metadataVersion(String release) {
        return valueOf(MetadataVersions.parse(release));
    }

    private static <T> T valueOf(Outcome<T> outcome) {
        require(outcome.isOk(), outcome.message());
        return outcome.value();
    }
}
