package io.millrace.replication;

import io.millrace.metadata.image.Partition;

/**
 * What a replica does during one leader epoch: lead, follow, or wait for a leader. The role is the log's only writer.
 */
interface ReplicaRole {
    /** The image changed, within the same leader epoch. Also called once at the start. */
    void onImage(Partition state);

    /** The settings of the topic or of the cleaner changed. Also called once at the start. */
    void onSettings();

    /**
     * A task on the disk has ended: the flush point, the log start offset, the cleaned offset or the damage may have
     * changed.
     */
    void onPersisted();

    void end();
}
