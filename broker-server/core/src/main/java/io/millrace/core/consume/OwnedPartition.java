package io.millrace.core.consume;

import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;

/** A partition that is assigned to a {@link ServerSideConsumer}. Assigning it again makes a new instance. */
final class OwnedPartition {
    enum Stage {
        /** Its first offset is being looked up, and the client has not been sent the assignment. */
        STARTING,
        READING,
        /** Its offset was outside the log, and another is being looked up. */
        RESETTING,
        /** The client has been asked to release it. */
        REVOKED
    }

    final PartitionId id;
    final TopicPartition name;
    Stage stage = Stage.STARTING;

    OwnedPartition(PartitionId id, String topic) {
        this.id = id;
        this.name = new TopicPartition(topic, id.index());
    }

    boolean needsOffset() {
        return stage == Stage.STARTING || stage == Stage.RESETTING;
    }
}
