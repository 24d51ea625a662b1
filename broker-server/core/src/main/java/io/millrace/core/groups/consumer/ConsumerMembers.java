package io.millrace.core.groups.consumer;

import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.MemberIdentity;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The members of a consumer group, the owner of each partition, and which member records are yet to be written. */
final class ConsumerMembers {
    private final Map<String, ConsumerMember> members = new LinkedHashMap<>();
    private final Map<String, ConsumerMember> instances = new HashMap<>();
    private final PartitionOwners owners = new PartitionOwners();
    private final Set<String> unsaved = new LinkedHashSet<>();

    Collection<ConsumerMember> all() {
        return members.values();
    }

    @Nullable
    ConsumerMember byId(String memberId) {
        return members.get(memberId);
    }

    @Nullable
    ConsumerMember byInstance(@Nullable String instanceId) {
        return instanceId == null ? null : instances.get(instanceId);
    }

    Outcome<ConsumerMember> find(MemberIdentity claimed) {
        ConsumerMember member =
                claimed.instanceId() == null ? byId(claimed.memberId()) : byInstance(claimed.instanceId());
        if (member == null) {
            return Group.unknownMember();
        }
        return member.id().equals(claimed.memberId()) ? Outcome.ok(member) : Group.fencedInstance();
    }

    PartitionOwners owners() {
        return owners;
    }

    /**
     * Applies a stored record. Compaction leaves the records in no useful order, so {@link #index} must follow the
     * last.
     */
    void replay(String memberId, @Nullable ConsumerMember member) {
        ConsumerMember before = member == null ? members.remove(memberId) : members.put(memberId, member);
        if (before != null) {
            before.close();
        }
        if (member != null) {
            member.updateMemory();
        }
    }

    /** Returns false if the records gave a partition to two members. Only the first of them keeps it. */
    boolean index() {
        boolean isConsistent = true;
        for (ConsumerMember member : members.values()) {
            isConsistent &= index(member);
        }
        return isConsistent;
    }

    void add(ConsumerMember member) {
        members.put(member.id(), member);
        Invariants.check(index(member), "a new member holds a partition that another member owns");
        markUnsaved(member);
    }

    void remove(ConsumerMember member) {
        members.remove(member.id());
        instances.remove(member.sortKey(), member);
        member.assignment().releaseHeld(owners);
        member.close();
        markUnsaved(member);
    }

    /** For a group that is being deleted, perhaps during loading, when {@link #index} has not run. */
    void close() {
        for (ConsumerMember member : members.values()) {
            member.close();
            markUnsaved(member);
        }
        members.clear();
    }

    void markUnsaved(ConsumerMember member) {
        unsaved.add(member.id());
    }

    /**
     * In the order of the changes, so that a partition is stored as revoked before it is stored with its next owner.
     */
    List<CoordinatorRecord> takeUnsaved(String groupId) {
        List<CoordinatorRecord> records = unsaved.stream()
                .map(id -> Optional.ofNullable(members.get(id))
                        .map(member -> member.toRecord(groupId))
                        .orElseGet(() -> CoordinatorRecord.tombstone(ConsumerGroupRecords.memberKey(groupId, id))))
                .toList();
        unsaved.clear();
        return records;
    }

    /** Whether the group's size and metadata limits allow this member, which may replace an existing one. */
    boolean hasRoomFor(MemberMetadata metadata, @Nullable ConsumerMember replaced, int maxMembers) {
        long othersBytes = members.values().stream()
                .filter(member -> !member.equals(replaced))
                .mapToLong(member -> member.metadata().sizeInBytes())
                .sum();
        return (replaced != null || members.size() < maxMembers)
                && othersBytes + metadata.sizeInBytes() <= Group.MAX_METADATA_BYTES;
    }

    private boolean index(ConsumerMember member) {
        if (member.metadata().instanceId() != null) {
            instances.put(member.sortKey(), member);
        }
        return member.assignment().claimHeld(owners);
    }
}
