package io.millrace.core.coordinator;

import io.millrace.records.Marker;
import org.jspecify.annotations.Nullable;

/** What one partition of an internal topic holds. Only its shard touches it, and it is dropped with its leadership. */
public interface CoordinatorState {
    long NO_TRANSACTION = -1;

    /**
     * Takes in a stored record, and throws {@link IllegalArgumentException} if it makes no sense.
     *
     * @param producerId of the transaction that wrote it, or {@link #NO_TRANSACTION}
     */
    void replay(byte[] key, byte @Nullable [] value, long producerId);

    /** The log has been replayed; the journal may be used from now on. */
    void onLoaded();

    /** A transaction has ended in this partition, during the replay or after it. */
    default void onMarker(Marker marker) {}

    /** Topics were created, grown or deleted. */
    default void onTopicsChanged(boolean anyDeleted) {}
}
