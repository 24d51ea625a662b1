package io.millrace.core.groups;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.common.GroupKeys;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import io.millrace.core.security.Authorizer;
import io.millrace.core.settings.NodeConfig;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The groups of one partition that have, or had, members. It hands their calls to the right kind of group. */
final class GroupTable {
    /** Of a group without members. */
    private static final int HEAP_BYTES_PER_GROUP = 1000;

    private final CoordinatorLog log;
    private final NodeConfig config;
    private final Authorizer authorizer;
    private final Predicate<String> hasOffsets;
    private final Map<String, Group> groups = new HashMap<>();

    GroupTable(CoordinatorLog log, NodeConfig config, Predicate<String> hasOffsets) {
        this.hasOffsets = hasOffsets;
        this.log = log;
        this.config = config;
        this.authorizer = new Authorizer(config);
    }

    @Nullable
    Group get(String id) {
        return groups.get(id);
    }

    Map<String, Group> all() {
        return Collections.unmodifiableMap(groups);
    }

    /** {@code key} is positioned after the group's id. */
    void replay(short type, String id, ByteBuffer key, byte @Nullable [] value) {
        if (type == GroupKeys.CONSUMER_MEMBER) {
            String memberId = RecordFields.string(key);
            if (value != null) {
                replayed(id).replay(memberId, ProtoValues.parse(value, StoredConsumer.parser()));
            } else if (groups.get(id) instanceof ConsumerGroup group) {
                group.replay(memberId, null);
            }
        } else if (type != GroupKeys.CLASSIC_GROUP && type != GroupKeys.CONSUMER_GROUP) {
            throw ProtoValues.unknown("key type", type);
        } else if (value == null) {
            remove(id);
        } else if (type == GroupKeys.CLASSIC_GROUP) {
            put(id, new ClassicGroup(id, log, config).restore(ClassicRecords.read(value)));
        } else {
            replayed(id).replay(ProtoValues.parse(value, StoredConsumerGroup.parser()));
        }
    }

    void join(String id, JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        Outcome<ClassicGroupProtocol> group = classic(id);
        if (!group.isOk() && request.memberId().isEmpty()) {
            group = checkRoom(id, request.heapBytes()).map(fits -> found(id, new ClassicGroup(id, log, config)));
        }
        if (group.isOk()) {
            group.value().join(request, answer);
        } else {
            answer.accept(group.refusal());
        }
    }

    /** Whoever serves the group's classic members. It becomes a classic group again if they are all that is left. */
    Outcome<ClassicGroupProtocol> classic(String id) {
        Group group = groups.get(id);
        if (group instanceof ConsumerGroup consumers && !consumers.isEmpty()) {
            return consumers
                    .classicMembers()
                    .asClassic()
                    .map(guests -> {
                        ClassicGroup classic = found(id, new ClassicGroup(id, log, config));
                        classic.downgradeFrom(guests);
                        return Outcome.<ClassicGroupProtocol>ok(classic);
                    })
                    .orElseGet(() -> Outcome.ok(consumers.classicMembers()));
        }
        return group instanceof ClassicGroup classic ? Outcome.ok(classic) : Group.unknownMember();
    }

    /** The first member of the consumer protocol converts a classic group, whose members stay on as guests. */
    Outcome<HeartbeatResult> heartbeat(String id, ConsumerHeartbeat beat) {
        Group group = groups.get(id);
        if (group instanceof ConsumerGroup consumers) {
            return consumers.heartbeat(beat);
        }
        // After this error a client joins again.
        if (beat.epoch() != ConsumerHeartbeat.JOINING) {
            return Group.unknownMember();
        }
        var consumers = new ConsumerGroup(id, log, config, authorizer);
        if (group instanceof ClassicGroup classic && !consumers.classicMembers().upgradeFrom(classic.snapshot())) {
            return Outcome.refused(
                    ErrorCode.GROUP_ID_NOT_FOUND,
                    "The group's classic members assign in a way of their own, which the coordinator cannot take over.");
        }
        return checkRoom(id, MemberMetadata.of(beat).heapBytes())
                .flatMap(fits -> found(id, consumers).heartbeat(beat));
    }

    void onTopicsChanged() {
        for (Group group : groups.values()) {
            if (group instanceof ConsumerGroup consumers) {
                consumers.onTopicsChanged();
            }
        }
    }

    void erase(String id) {
        log.write(id, remove(id).stream());
    }

    /** Puts it in the place of the group of the other protocol, if there is one. */
    private <G extends Group> G found(String id, G group) {
        erase(id);
        put(id, group);
        return group;
    }

    private Outcome<Done> checkRoom(String id, long firstMemberBytes) {
        return log.memory()
                .checkGrowth(
                        groups.containsKey(id) ? 0 : heapBytesOf(id) + firstMemberBytes,
                        hasOffsets.test(id),
                        ErrorCode.GROUP_MAX_SIZE_REACHED);
    }

    private void put(String id, Group group) {
        remove(id);
        groups.put(id, group);
        log.memory().add(heapBytesOf(id));
    }

    /** Gives what erases the group's records. */
    private List<CoordinatorRecord> remove(String id) {
        Group group = groups.remove(id);
        if (group == null) {
            return List.of();
        }
        log.memory().add(-heapBytesOf(id));
        return group.close();
    }

    private static long heapBytesOf(String id) {
        return HEAP_BYTES_PER_GROUP + CoordinatorMemory.sizeOf(id);
    }

    private ConsumerGroup replayed(String id) {
        if (groups.get(id) instanceof ConsumerGroup group) {
            return group;
        }
        var group = new ConsumerGroup(id, log, config, authorizer);
        put(id, group);
        return group;
    }
}
