package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.groups.common.Group;
import io.millrace.runtime.DeadlineTimer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The members of a classic group, and the protocols and topics that they have in common. */
final class ClassicMembers {
    /** Heap for a pending member's id and timer. */
    private static final int HEAP_BYTES_PER_PENDING_MEMBER = 1000;

    private final Map<String, ClassicMember> members = new LinkedHashMap<>();
    private final Map<String, ClassicMember> instances = new HashMap<>();

    /**
     * Member ids that were given out with MEMBER_ID_REQUIRED (KIP-394), and whose clients have yet to join with them.
     */
    private final Map<String, DeadlineTimer> pending = new HashMap<>();

    /** How many members support each protocol. */
    private final Map<String, Integer> protocolSupport = new HashMap<>();

    private final CoordinatorMemory.Account memory;
    private long metadataBytes;

    ClassicMembers(CoordinatorMemory.Account memory) {
        this.memory = memory;
    }

    Collection<ClassicMember> all() {
        return members.values();
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    @Nullable
    ClassicMember byId(String memberId) {
        return members.get(memberId);
    }

    @Nullable
    ClassicMember byInstance(@Nullable String instanceId) {
        return instanceId == null ? null : instances.get(instanceId);
    }

    Outcome<ClassicMember> find(String memberId, @Nullable String instanceId) {
        ClassicMember member = instanceId == null ? members.get(memberId) : instances.get(instanceId);
        if (member == null) {
            return Group.unknownMember();
        }
        return member.id().equals(memberId) ? Outcome.ok(member) : Group.fencedInstance();
    }

    void add(ClassicMember member) {
        members.put(member.id(), member);
        count(member, 1);
    }

    void update(ClassicMember member, JoinRequest request) {
        count(member, -1);
        member.update(request);
        count(member, 1);
    }

    void remove(ClassicMember member, Outcome<?> reason) {
        Invariants.check(members.remove(member.id(), member), "a classic member is removed twice");
        count(member, -1);
        member.close(reason);
    }

    void addPending(String memberId, DeadlineTimer timeout) {
        pending.put(memberId, timeout);
        memory.add(HEAP_BYTES_PER_PENDING_MEMBER);
    }

    boolean isPending(String memberId) {
        return pending.containsKey(memberId);
    }

    /** Returns whether the id was pending. */
    boolean removePending(String memberId) {
        DeadlineTimer timeout = pending.remove(memberId);
        if (timeout != null) {
            timeout.cancel();
            memory.add(-HEAP_BYTES_PER_PENDING_MEMBER);
        }
        return timeout != null;
    }

    void removeAllPending() {
        List.copyOf(pending.keySet()).forEach(this::removePending);
    }

    boolean haveAllJoined() {
        return pending.isEmpty() && members.values().stream().allMatch(ClassicMember::isJoining);
    }

    /** Whether the group's size and metadata limits allow the request, which may replace an existing member's. */
    boolean hasRoomFor(JoinRequest request, @Nullable ClassicMember replaced, int maxMembers) {
        long freedBytes = replaced == null ? 0 : replaced.request().sizeInBytes();
        boolean hasPlace =
                replaced != null || isPending(request.memberId()) || members.size() + pending.size() < maxMembers;
        return hasPlace && metadataBytes - freedBytes + request.sizeInBytes() <= Group.MAX_METADATA_BYTES;
    }

    /** Whether the request names a protocol that all members support, not counting the member that it replaces. */
    boolean sharesProtocolWith(JoinRequest request, @Nullable ClassicMember replaced) {
        return request.protocols().keySet().stream().anyMatch(protocol -> {
            boolean isExcused =
                    replaced != null && !replaced.request().protocols().containsKey(protocol);
            return protocolSupport.getOrDefault(protocol, 0) + (isExcused ? 1 : 0) == members.size();
        });
    }

    /** Each member votes for the first of its protocols that all members support. */
    String selectProtocol() {
        var votes = new LinkedHashMap<String, Integer>();
        for (ClassicMember member : members.values()) {
            member.request().protocols().keySet().stream()
                    .filter(protocol -> protocolSupport.getOrDefault(protocol, 0) == members.size())
                    .findFirst()
                    .ifPresent(protocol -> votes.merge(protocol, 1, Integer::sum));
        }
        return votes.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }

    int rebalanceTimeoutMs() {
        return members.values().stream()
                .mapToInt(member -> member.request().rebalanceTimeoutMs())
                .max()
                .orElse(0);
    }

    /** Empty if any member's metadata is not a consumer subscription. */
    Optional<Set<String>> subscribedTopics() {
        var topics = new HashSet<String>();
        for (ClassicMember member : members.values()) {
            for (ByteString bytes : member.request().protocols().values()) {
                Optional<Set<String>> subscribed = ConsumerProtocol.readTopics(bytes);
                if (subscribed.isEmpty()) {
                    return Optional.empty();
                }
                topics.addAll(subscribed.get());
            }
        }
        return Optional.of(topics);
    }

    private void count(ClassicMember member, int sign) {
        metadataBytes += sign * member.request().sizeInBytes();
        for (String protocol : member.request().protocols().keySet()) {
            protocolSupport.merge(protocol, sign, (before, step) -> before + step == 0 ? null : before + step);
        }
        String instanceId = member.instanceId();
        if (instanceId != null && sign > 0) {
            instances.put(instanceId, member);
        } else if (instanceId != null) {
            instances.remove(instanceId);
        }
    }
}
