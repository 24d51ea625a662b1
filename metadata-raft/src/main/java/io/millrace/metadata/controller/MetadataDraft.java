package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Records decided but not yet committed, and the image they would lead to, on which further decisions build. */
final class MetadataDraft {
    /** Names in ACLs, credentials and quotas can be long, and may not compress. */
    private static final int WEIGHT_OF_ACCESS_RECORD = 25;

    private final long baseVersion;
    private final List<MetadataRecord> records = new ArrayList<>();
    private ClusterImage image;
    private int weight;

    MetadataDraft(ClusterImage committed) {
        this.baseVersion = committed.version();
        this.image = committed;
    }

    ClusterImage image() {
        return image;
    }

    int size() {
        return records.size();
    }

    /** An estimate of the size of the log entry, in units of one partition record. */
    int weight() {
        return weight;
    }

    void add(MetadataRecord record) {
        addAll(List.of(record));
    }

    /** Throws, and adds nothing, if a record needs a higher feature level: committed, it would stop older nodes. */
    void addAll(List<MetadataRecord> more) {
        int level = image.features().level();
        for (MetadataRecord record : more) {
            if (record.requiredLevel() > level) {
                String subject = "Storing a " + record.getClass().getSimpleName() + " record";
                throw new LevelTooLowException(FeatureGate.require(subject, record.requiredLevel(), level));
            }
        }
        records.addAll(more);
        more.forEach(record -> weight += record instanceof AccessRecord ? WEIGHT_OF_ACCESS_RECORD : 1);
        image = image.apply(new MetadataChange(image.version(), more));
    }

    void put(PartitionId id, Partition partition) {
        add(new PartitionChanged(id, partition));
    }

    /** Adds the edited partition, which must exist, if the edit changes it. */
    void edit(PartitionId id, UnaryOperator<PartitionEdit> editor) {
        Partition before = requireNonNull(image.partition(id));
        Topic topic = requireNonNull(image.topic(id.topicId()));
        Partition after = editor.apply(new PartitionEdit(topic, before, image)).result();
        if (!after.equals(before)) {
            put(id, after);
        }
    }

    /** Runs a decision. If it adds a record that needs a higher feature level, it is undone and refused. */
    <T> Outcome<T> withinLevel(Supplier<Outcome<T>> decision) {
        ClusterImage imageBefore = image;
        int sizeBefore = records.size();
        int weightBefore = weight;
        try {
            return decision.get();
        } catch (LevelTooLowException e) {
            image = imageBefore;
            records.subList(sizeBefore, records.size()).clear();
            weight = weightBefore;
            return e.refusal.refusal();
        }
    }

    /** Runs a decision of several steps, and keeps none of its records if it ends in a refusal. */
    <T> Outcome<T> atomically(Function<MetadataDraft, Outcome<T>> decision) {
        var trial = new MetadataDraft(image);
        Outcome<T> outcome = decision.apply(trial);
        if (outcome.isOk()) {
            addAll(trial.records);
        }
        return outcome;
    }

    MetadataChange toChange() {
        return new MetadataChange(baseVersion, List.copyOf(records));
    }

    /** Outside {@link #withinLevel} it is a bug, and stops the node before anything has committed. */
    private static final class LevelTooLowException extends RuntimeException {
        private final transient Outcome<?> refusal;

        LevelTooLowException(Outcome<?> refusal) {
            super(refusal.message());
            this.refusal = refusal;
        }
    }
}
