package io.millrace.core.groups.consumer;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.runtime.DeadlineTimer;
import java.util.function.BiConsumer;

/** A member of a consumer group, with its session and rebalance timers. */
final class ConsumerMember {
    private final String id;
    private final CurrentAssignment assignment;
    private final DeadlineTimer session;
    private final DeadlineTimer rebalanceTimeout;
    private final CoordinatorMemory.Account memory;
    private long heapBytes;
    private MemberMetadata metadata;

    /** {@code onOverdue} is called when either timer expires, with the reason for the log. */
    ConsumerMember(
            String id,
            MemberMetadata metadata,
            CurrentAssignment assignment,
            CoordinatorLog log,
            BiConsumer<ConsumerMember, String> onOverdue) {
        this.id = id;
        this.metadata = metadata;
        this.assignment = assignment;
        this.memory = log.memory();
        this.session = log.timer(() -> onOverdue.accept(this, "its session expired"));
        this.rebalanceTimeout = log.timer(() -> onOverdue.accept(this, "its rebalance timeout expired"));
    }

    String id() {
        return id;
    }

    /** Orders members for the assignors. A static member keeps its position when it restarts. */
    String sortKey() {
        return requireNonNullElse(metadata.instanceId(), id);
    }

    MemberMetadata metadata() {
        return metadata;
    }

    void update(MemberMetadata newMetadata) {
        metadata = newMetadata;
    }

    CurrentAssignment assignment() {
        return assignment;
    }

    boolean usesClassicProtocol() {
        return metadata.classicJoin() != null;
    }

    /**
     * Restarts the session timer; a classic member has its own session timeout. The rebalance timer runs while
     * {@code mustReconcile} holds.
     */
    void renewSession(int groupTimeoutMs, boolean mustReconcile) {
        JoinRequest classicJoin = metadata.classicJoin();
        session.set(classicJoin == null ? groupTimeoutMs : classicJoin.sessionTimeoutMs());
        if (!mustReconcile) {
            rebalanceTimeout.cancel();
        } else if (!rebalanceTimeout.isSet()) {
            rebalanceTimeout.set(metadata.rebalanceTimeoutMs());
        }
    }

    /** Gives the member the whole rebalance timeout for its next step. */
    void onProgress() {
        rebalanceTimeout.cancel();
    }

    /** Call it whenever the member is stored or loaded. */
    void updateMemory() {
        long before = heapBytes;
        heapBytes = CoordinatorMemory.sizeOf(id)
                + metadata.heapBytes()
                + (long) CurrentAssignment.HEAP_BYTES_PER_PARTITION
                        * Math.max(assignment.held().size(), assignment.target().size());
        memory.add(heapBytes - before);
    }

    void close() {
        memory.add(-heapBytes);
        heapBytes = 0;
        session.cancel();
        rebalanceTimeout.cancel();
    }

    ConsumerGroupDescription.Member describe() {
        return new ConsumerGroupDescription.Member(
                new MemberIdentity(id, metadata.instanceId(), assignment.epoch()),
                metadata.rack(),
                metadata.client(),
                metadata.subscription(),
                assignment.assigned(),
                assignment.target(),
                usesClassicProtocol());
    }

    CoordinatorRecord toRecord(String groupId) {
        updateMemory();
        return new CoordinatorRecord(
                ConsumerGroupRecords.memberKey(groupId, id), ProtoValues.value(metadata.addTo(assignment.toProto())));
    }
}
