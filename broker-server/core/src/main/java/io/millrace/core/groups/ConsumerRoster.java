package io.millrace.core.groups;

import io.millrace.core.coordinator.Entry;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Who is in a group of the consumer protocol, and which of their records are still to be written. */
final class ConsumerRoster {
    private final Map<String, ConsumerMember> members = new LinkedHashMap<>();
    private final Map<String, ConsumerMember> instances = new HashMap<>();
    private final Set<PartitionId> taken = new HashSet<>();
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

    Outcome<ConsumerMember> find(Membership claimed) {
        ConsumerMember member =
                claimed.instanceId() == null ? byId(claimed.memberId()) : byInstance(claimed.instanceId());
        if (member == null) {
            return Group.unknownMember();
        }
        return member.id().equals(claimed.memberId()) ? Outcome.ok(member) : Group.fencedInstance();
    }

    /** The partitions that some member holds. */
    Set<PartitionId> taken() {
        return taken;
    }

    /** Takes in a stored record. Compaction leaves them in no useful order, so {@link #index} must follow. */
    void replay(String memberId, @Nullable ConsumerMember member) {
        ConsumerMember before = member == null ? members.remove(memberId) : members.put(memberId, member);
        if (before != null) {
            before.dismiss();
        }
        if (member != null) {
            member.recount();
        }
    }

    void index() {
        members.values().forEach(this::index);
    }

    void add(ConsumerMember member) {
        members.put(member.id(), member);
        index(member);
        touch(member);
    }

    void remove(ConsumerMember member) {
        members.remove(member.id());
        instances.remove(member.rank(), member);
        member.holdings().held().forEach(taken::remove);
        member.dismiss();
        touch(member);
    }

    void touch(ConsumerMember member) {
        unsaved.add(member.id());
    }

    /** In the order of the changes, so that a partition is stored as given up before it is stored as taken. */
    List<Entry> takeUnsaved(String groupId) {
        List<Entry> entries = unsaved.stream()
                .map(id -> Optional.ofNullable(members.get(id))
                        .map(member -> member.toEntry(groupId))
                        .orElseGet(() -> Entry.erasing(GroupKeys.consumer(groupId, id))))
                .toList();
        unsaved.clear();
        return entries;
    }

    /** Whether the profile fits in, in place of that member's if there is one. */
    boolean hasRoomFor(Profile profile, @Nullable ConsumerMember replaced, int maxMembers) {
        long othersBytes = members.values().stream()
                .filter(member -> !member.equals(replaced))
                .mapToLong(member -> member.profile().sizeInBytes())
                .sum();
        return (replaced != null || members.size() < maxMembers)
                && othersBytes + profile.sizeInBytes() <= Group.MAX_METADATA_BYTES;
    }

    private void index(ConsumerMember member) {
        taken.addAll(member.holdings().held());
        if (member.profile().instanceId() != null) {
            instances.put(member.rank(), member);
        }
    }
}
