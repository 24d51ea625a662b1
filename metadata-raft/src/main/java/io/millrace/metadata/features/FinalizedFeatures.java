package io.millrace.metadata.features;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The levels that are in force in a cluster.
 *
 * @param level the cluster's {@link FeatureLevel}
 * @param lowered those of Kafka's features that an operator has set below their highest level
 */
public record FinalizedFeatures(int level, Map<KafkaFeature, Integer> lowered) {
    /** For metadata that holds no level. */
    public static final FinalizedFeatures UNSTORED = new FinalizedFeatures(FeatureLevel.V1, Map.of());

    public static final FinalizedFeatures NEWEST = new FinalizedFeatures(FeatureLevel.NEWEST, Map.of());

    public int levelOf(KafkaFeature feature) {
        return feature == KafkaFeature.METADATA_VERSION
                ? MetadataVersions.ofLevel(level)
                : lowered.getOrDefault(feature, feature.maxLevel());
    }

    public FinalizedFeatures withLevel(int newLevel) {
        return new FinalizedFeatures(newLevel, lowered);
    }

    public FinalizedFeatures with(KafkaFeature feature, int featureLevel) {
        if (feature == KafkaFeature.METADATA_VERSION) {
            return withLevel(MetadataVersions.toLevel(featureLevel));
        }
        var changed = new TreeMap<>(lowered);
        changed.put(feature, featureLevel);
        changed.remove(feature, feature.maxLevel());
        return new FinalizedFeatures(level, Collections.unmodifiableMap(changed));
    }
}
