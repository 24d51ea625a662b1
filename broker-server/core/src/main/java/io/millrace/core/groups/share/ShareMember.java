package io.millrace.core.groups.share;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.proto.StoredShareMember;
import io.millrace.runtime.DeadlineTimer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One member of a share group. Its assignment is not stored, since it follows from the members and the topics. */
final class ShareMember {
    private static final int HEAP_BYTES = 600;

    final DeadlineTimer session;
    StoredShareMember stored;

    /** What the last response told it; null if this coordinator has told it nothing yet. */
    @Nullable
    List<ShareAssignor.Window> assigned;

    ShareMember(StoredShareMember stored, DeadlineTimer session) {
        this.stored = stored;
        this.session = session;
    }

    /** With room for a window of each topic. */
    static long heapBytes(String id, StoredShareMember stored) {
        long bytes = HEAP_BYTES
                + CoordinatorMemory.sizeOf(id)
                + CoordinatorMemory.sizeOf(stored.getClientId())
                + CoordinatorMemory.sizeOf(stored.getRack());
        return bytes
                + stored.getTopicsList().stream()
                        .mapToLong(topic -> 3 * CoordinatorMemory.sizeOf(topic))
                        .sum();
    }
}
