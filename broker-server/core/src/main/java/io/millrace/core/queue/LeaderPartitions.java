package io.millrace.core.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.proto.PeerPartition;
import io.millrace.core.queue.proto.PeerAcquire;
import io.millrace.metadata.image.PartitionId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The partitions that a member acquires from one leader, and the state of its requests there. */
final class LeaderPartitions {
    final int brokerId;

    /** Whether records are probably waiting at the leader. */
    boolean hasBacklog = true;

    /** The scope of the one request that is open. */
    @Nullable
    CallScope open;

    /** Incomplete while a request that does not wait is open. */
    CompletableFuture<Done> promptAnswer = completedFuture(Done.DONE);

    /** One that gave records goes to the back, so that a busy partition cannot starve the rest. */
    private final Set<PartitionId> partitions = new LinkedHashSet<>();

    private final Set<PartitionId> asked = new HashSet<>();
    private final Map<PartitionId, Deadline> pauses = new HashMap<>();

    LeaderPartitions(int brokerId) {
        this.brokerId = brokerId;
    }

    void assign(Set<PartitionId> led) {
        partitions.retainAll(led);
        asked.retainAll(led);
        pauses.keySet().retainAll(led);
        partitions.addAll(led);
    }

    /** Whether a request could start now. */
    boolean isAvailable() {
        pauses.values().removeIf(Deadline::isExpired);
        return open == null && partitions.size() > pauses.size();
    }

    boolean hasPauses() {
        return !pauses.isEmpty();
    }

    /** Names the partitions that are not paused. */
    PeerAcquire.Builder newRequest() {
        var request = PeerAcquire.newBuilder();
        for (PartitionId id : partitions) {
            if (!pauses.containsKey(id)) {
                PeerPartition partition = PeerMessages.encode(id);
                request.addPartitions(partition);
                if (asked.add(id)) {
                    request.addAdded(partition);
                }
            }
        }
        return request;
    }

    void onServed(PartitionId id) {
        if (partitions.remove(id)) {
            partitions.add(id);
        }
    }

    void pause(PartitionId id, Deadline until) {
        if (partitions.contains(id)) {
            asked.remove(id);
            pauses.put(id, until);
        }
    }
}
