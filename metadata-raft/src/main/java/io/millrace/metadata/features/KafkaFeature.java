package io.millrace.metadata.features;

import static java.util.stream.Collectors.joining;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import java.util.Arrays;
import java.util.Optional;

/** The features that Kafka's clients and tools see (KIP-584), in order of name. Each starts at its highest level. */
public enum KafkaFeature {
    /** KIP-966. */
    ELIGIBLE_LEADER_REPLICAS_VERSION("eligible.leader.replicas.version", 1, 1),
    /** The consumer protocol (KIP-848), which is served beside the classic one. */
    GROUP_VERSION("group.version", 1, 1),
    /** Voters can be added and removed (KIP-853). */
    KRAFT_VERSION("kraft.version", 1, 1),
    /** The cluster's {@link FeatureLevel}, under Kafka's numbers. */
    METADATA_VERSION(
            "metadata.version",
            MetadataVersions.ofLevel(FeatureLevel.OLDEST),
            MetadataVersions.ofLevel(FeatureLevel.NEWEST)),
    /** Share groups (KIP-932), with dead letters. */
    SHARE_VERSION("share.version", 2, 2),
    /**
     * At 2, Kafka's clients use the protocol of KIP-890. A broker goes by each request's version and never by this
     * level, so a producer that has not seen a change yet keeps working.
     */
    TRANSACTION_VERSION("transaction.version", 0, 2);

    /** What Kafka puts before the reason when it refuses an UpdateFeatures request. */
    public static final String ALL_UPDATES_FAILED =
            "The update failed for all features since the following feature had an error: ";

    private final String featureName;
    private final int minLevel;
    private final int maxLevel;

    KafkaFeature(String featureName, int minLevel, int maxLevel) {
        this.featureName = featureName;
        this.minLevel = minLevel;
        this.maxLevel = maxLevel;
    }

    public static Optional<KafkaFeature> named(String name) {
        return Arrays.stream(values())
                .filter(feature -> feature.featureName.equals(name))
                .findAny();
    }

    /** The feature, if it exists and has that level. A refusal names what exists. */
    public static Outcome<KafkaFeature> withLevel(String name, int level) {
        KafkaFeature feature = named(name).orElse(null);
        if (feature == null) {
            return invalidUpdate(name, level, "There is no such feature. The features are: " + names() + ".");
        }
        return level >= feature.minLevel && level <= feature.maxLevel
                ? Outcome.ok(feature)
                : invalidUpdate(
                        name,
                        level,
                        "Millrace only supports versions " + feature.minLevel + "-" + feature.maxLevel + ".");
    }

    /** Begins with Kafka's words, which scripts look for. */
    public static <T> Outcome<T> invalidUpdate(String name, int level, String reason) {
        return Outcome.refused(
                ErrorCode.INVALID_UPDATE_VERSION,
                "Invalid update version " + level + " for feature " + Text.printable(name) + ". " + reason);
    }

    public static String names() {
        return Arrays.stream(values()).map(KafkaFeature::featureName).collect(joining(", "));
    }

    public String featureName() {
        return featureName;
    }

    public int minLevel() {
        return minLevel;
    }

    public int maxLevel() {
        return maxLevel;
    }
}
