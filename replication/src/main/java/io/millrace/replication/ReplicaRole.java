package io.millrace.replication;

import io.millrace.metadata.image.Partition;

/** What a replica does during one leader epoch. While it lasts, it has the log to itself. */
interface ReplicaRole {
    /** The image changed, within the same leader epoch. Also called once at the start. */
    void onImage(Partition state);

    /** The settings of the topic or of the cleaner changed. Also called once at the start. */
    void onSettings();

    /** Work on the disk has ended: the flush point, the log start, the compaction point or the damage may have changed. */
    void onPersisted();

    void end();
}
