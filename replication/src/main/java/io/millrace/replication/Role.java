package io.millrace.replication;

import io.millrace.metadata.image.Partition;

/** What a replica does during one leader epoch. While it lasts, it has the log to itself. */
interface Role {
    /** The image changed, within the same leader epoch. Also called once at the start. */
    void onImage(Partition state);

    /** The flush point moved. */
    void onFlushed();

    void end();
}
