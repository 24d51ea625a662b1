package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.features.MetadataVersions;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.FeatureChanged;
import io.millrace.metadata.image.MetadataRecord.LevelFinalized;
import io.millrace.metadata.proto.UpdateFeatures;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Raises the cluster's feature level, and changes Kafka's features (KIP-584). */
final class FeatureDecisions {
    private static final Logger LOG = LoggerFactory.getLogger(FeatureDecisions.class);

    private FeatureDecisions() {}

    /**
     * Gives a new cluster the features that it was formatted with. It stays at level 1 unless every founding voter is
     * known to support them, since a voter stops at a record that it cannot read.
     *
     * @return what to do once the draft has committed
     */
    static Runnable initialize(MetadataDraft draft, FinalizedFeatures wanted, UpgradeStatus founders) {
        List<String> obstacles = founders.obstaclesTo(wanted.level());
        if (!obstacles.isEmpty()) {
            return () -> LOG.warn(
                    "The new cluster starts at feature level {}, with default features. {} Then run: millrace upgrade finalize",
                    founders.level(),
                    String.join(" ", obstacles));
        }
        MetadataRecord.allOf(wanted).forEach(draft::add);
        return () -> LOG.info("The new cluster starts at feature level {}", wanted.level());
    }

    /** Raises the level to the highest that any node supports. Succeeds if the cluster is there already. */
    static Outcome<Done> finalizeUpgrade(MetadataDraft draft, UpgradeStatus status) {
        return raiseLevel(draft, status.targetLevel(), status);
    }

    /** All updates take effect, or none. */
    static Outcome<Done> update(MetadataDraft draft, UpdateFeatures request, UpgradeStatus status) {
        var trial = new MetadataDraft(draft.image());
        // metadata.version goes first, since the other updates may need its level.
        Comparator<UpdateFeatures.Item> order =
                Comparator.comparing(item -> !item.getName().equals(KafkaFeature.METADATA_VERSION.featureName()));
        for (UpdateFeatures.Item item :
                request.getItemsList().stream().sorted(order).toList()) {
            Outcome<Done> outcome = KafkaFeature.withLevel(item.getName(), item.getLevel())
                    .flatMap(feature -> updateOne(trial, feature, item, status));
            if (!outcome.isOk()) {
                return outcome;
            }
        }
        trial.toChange().records().forEach(draft::add);
        return Done.OK;
    }

    private static Outcome<Done> updateOne(
            MetadataDraft draft, KafkaFeature feature, UpdateFeatures.Item item, UpgradeStatus status) {
        int current = draft.image().features().levelOf(feature);
        int wanted = item.getLevel();
        if (wanted == current) {
            return Done.OK;
        }
        if (item.getDowngrade() != (wanted < current)) {
            return KafkaFeature.invalidUpdate(
                    item.getName(),
                    wanted,
                    item.getDowngrade()
                            ? "Can't downgrade to a newer version."
                            : "Can't downgrade the version of this feature without setting the upgrade type to either"
                                    + " safe or unsafe downgrade.");
        }
        if (feature != KafkaFeature.METADATA_VERSION) {
            Outcome<Done> gate =
                    FeatureGate.CHANGING_KAFKA_FEATURES.check(draft.image().features());
            if (!gate.isOk()) {
                return KafkaFeature.invalidUpdate(item.getName(), wanted, gate.message());
            }
            draft.add(new FeatureChanged(feature, wanted));
            return Done.OK;
        }
        return wanted > current
                ? raiseLevel(draft, MetadataVersions.toLevel(wanted), status)
                : Outcome.refused(
                        ErrorCode.INVALID_UPDATE_VERSION,
                        "Unsupported metadata.version downgrade from " + current + " to " + wanted
                                + ". Nodes may have stored what the lower level's release cannot read.");
    }

    private static Outcome<Done> raiseLevel(MetadataDraft draft, int level, UpgradeStatus status) {
        List<String> obstacles = status.obstaclesTo(level);
        if (!obstacles.isEmpty()) {
            return Outcome.refused(
                    ErrorCode.INVALID_UPDATE_VERSION,
                    "The cluster stays at feature level " + status.level() + ". " + String.join(" ", obstacles));
        }
        if (level > draft.image().features().level()) {
            draft.add(new LevelFinalized(level));
        }
        return Done.OK;
    }
}
