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

/** A member of a group of the consumer protocol. */
final class ConsumerMember {
    private final String id;
    private final CurrentAssignment assignment;
    private final DeadlineTimer session;
    private final DeadlineTimer rebalanceTimeout;
    private final CoordinatorMemory.Account memory;
    private long heapBytes;
    private MemberMetadata profile;

    /** {@code onOverdue} is also told why. */
    ConsumerMember(
            String id,
            MemberMetadata profile,
            CurrentAssignment assignment,
            CoordinatorLog log,
            BiConsumer<ConsumerMember, String> onOverdue) {
        this.id = id;
        this.profile = profile;
        this.assignment = assignment;
        this.memory = log.memory();
        this.session = log.timer(() -> onOverdue.accept(this, "has gone silent"));
        this.rebalanceTimeout = log.timer(() -> onOverdue.accept(this, "did not rebalance in time"));
    }

    String id() {
        return id;
    }

    /** A static member keeps its place in the order of members when it restarts. */
    String sortKey() {
        return requireNonNullElse(profile.instanceId(), id);
    }

    MemberMetadata profile() {
        return profile;
    }

    void update(MemberMetadata newProfile) {
        profile = newProfile;
    }

    CurrentAssignment assignment() {
        return assignment;
    }

    boolean usesClassicProtocol() {
        return profile.classicJoin() != null;
    }

    /** While the group awaits a step from it, it also has its rebalance time-out to keep. A guest chooses its own session. */
    void renewSession(int groupTimeoutMs, boolean isAwaited) {
        JoinRequest classicJoin = profile.classicJoin();
        session.set(classicJoin == null ? groupTimeoutMs : classicJoin.sessionTimeoutMs());
        if (!isAwaited) {
            rebalanceTimeout.cancel();
        } else if (!rebalanceTimeout.isSet()) {
            rebalanceTimeout.set(profile.rebalanceTimeoutMs());
        }
    }

    /** Its next step has the whole time-out again. */
    void onProgress() {
        rebalanceTimeout.cancel();
    }

    /** Call it whenever the member is stored or loaded. */
    void updateMemory() {
        long before = heapBytes;
        heapBytes = CoordinatorMemory.sizeOf(id)
                + profile.heapBytes()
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
                new MemberIdentity(id, profile.instanceId(), assignment.epoch()),
                profile.rack(),
                profile.client(),
                profile.subscription(),
                assignment.assigned(),
                assignment.target(),
                usesClassicProtocol());
    }

    CoordinatorRecord toRecord(String groupId) {
        updateMemory();
        return new CoordinatorRecord(
                ConsumerGroupRecords.memberKey(groupId, id), ProtoValues.value(profile.addTo(assignment.toProto())));
    }
}
