package io.millrace.core.coordinator;

import io.millrace.records.Marker;
import org.jspecify.annotations.Nullable;

/**
 * The in-memory state of one partition of an internal topic. Only the partition's shard touches it, and it is dropped
 * when the leader epoch ends.
 */
public interface CoordinatorState {
    long NO_TRANSACTION = -1;

    /**
     * Applies a stored record. Throws {@link IllegalArgumentException} if the record is malformed.
     *
     * @param producerId of the transaction that wrote the record, or {@link #NO_TRANSACTION}
     */
    void replay(byte[] key, byte @Nullable [] value, long producerId);

    /**
     * All records have been replayed. From here on, the state may write to its {@link CoordinatorLog} and set timers.
     */
    void onLoaded();

    /** A transaction marker was appended to this partition, or was met during the replay. */
    default void onMarker(Marker marker) {}

    /** Topics were created, grown or deleted, or ACLs changed. */
    default void onTopicsChanged(boolean anyDeleted) {}
}
