package io.millrace.core.groups;

import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import io.millrace.core.security.Authorizer;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The groups of one partition that have, or had, members. It hands their calls to the right kind of group. */
final class GroupDirectory {
    /** Of a group without members. */
    private static final int HEAP_BYTES_PER_GROUP = 1000;

    private final Journal journal;
    private final NodeConfig config;
    private final Authorizer authorizer;
    private final Predicate<String> hasOffsets;
    private final Map<String, Group> groups = new HashMap<>();

    GroupDirectory(Journal journal, NodeConfig config, Predicate<String> hasOffsets) {
        this.hasOffsets = hasOffsets;
        this.journal = journal;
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
        if (type == GroupKeys.CONSUMER) {
            String memberId = Fields.string(key);
            if (value != null) {
                replayed(id).replay(memberId, Stored.parse(value, StoredConsumer.parser()));
            } else if (groups.get(id) instanceof ConsumerGroup group) {
                group.replay(memberId, null);
            }
        } else if (type != GroupKeys.CLASSIC_GROUP && type != GroupKeys.CONSUMER_GROUP) {
            throw Stored.unknown("key type", type);
        } else if (value == null) {
            remove(id);
        } else if (type == GroupKeys.CLASSIC_GROUP) {
            put(id, new ClassicGroup(id, journal, config).restore(ClassicRecords.read(value)));
        } else {
            replayed(id).replay(Stored.parse(value, StoredConsumerGroup.parser()));
        }
    }

    void join(String id, JoinRequest request, Consumer<Outcome<Joined>> answer) {
        Outcome<ClassicCalls> group = classic(id);
        if (!group.isOk() && request.memberId().isEmpty()) {
            group = checkRoom(id, request.heapBytes()).map(fits -> found(id, new ClassicGroup(id, journal, config)));
        }
        if (group.isOk()) {
            group.value().join(request, answer);
        } else {
            answer.accept(group.refusal());
        }
    }

    /** Whoever serves the group's classic members. It becomes a classic group again if they are all that is left. */
    Outcome<ClassicCalls> classic(String id) {
        Group group = groups.get(id);
        if (group instanceof ConsumerGroup consumers && !consumers.isEmpty()) {
            return consumers
                    .guests()
                    .asClassic()
                    .map(guests -> {
                        ClassicGroup classic = found(id, new ClassicGroup(id, journal, config));
                        classic.adopt(guests);
                        return Outcome.<ClassicCalls>ok(classic);
                    })
                    .orElseGet(() -> Outcome.ok(consumers.guests()));
        }
        return group instanceof ClassicGroup classic ? Outcome.ok(classic) : Group.unknownMember();
    }

    /** The first member of the consumer protocol converts a classic group, whose members stay on as guests. */
    Outcome<Standing> heartbeat(String id, ConsumerHeartbeat beat) {
        Group group = groups.get(id);
        if (group instanceof ConsumerGroup consumers) {
            return consumers.heartbeat(beat);
        }
        // After this error a client joins again.
        if (beat.epoch() != ConsumerHeartbeat.JOINING) {
            return Group.unknownMember();
        }
        var consumers = new ConsumerGroup(id, journal, config, authorizer);
        if (group instanceof ClassicGroup classic && !consumers.guests().adopt(classic.snapshot())) {
            return Outcome.refused(
                    ErrorCode.GROUP_ID_NOT_FOUND,
                    "The group's classic members assign in a way of their own, which the coordinator cannot take over.");
        }
        return checkRoom(id, Profile.of(beat).heapBytes())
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
        journal.write(id, remove(id).stream());
    }

    /** Puts it in the place of the group of the other protocol, if there is one. */
    private <G extends Group> G found(String id, G group) {
        erase(id);
        put(id, group);
        return group;
    }

    private Outcome<Done> checkRoom(String id, long firstMemberBytes) {
        return journal.memory()
                .checkGrowth(
                        groups.containsKey(id) ? 0 : heapBytesOf(id) + firstMemberBytes,
                        hasOffsets.test(id),
                        ErrorCode.GROUP_MAX_SIZE_REACHED);
    }

    private void put(String id, Group group) {
        remove(id);
        groups.put(id, group);
        journal.memory().add(heapBytesOf(id));
    }

    /** Gives what erases the group's records. */
    private List<Entry> remove(String id) {
        Group group = groups.remove(id);
        if (group == null) {
            return List.of();
        }
        journal.memory().add(-heapBytesOf(id));
        return group.retire();
    }

    private static long heapBytesOf(String id) {
        return HEAP_BYTES_PER_GROUP + StateMemory.sizeOf(id);
    }

    private ConsumerGroup replayed(String id) {
        if (groups.get(id) instanceof ConsumerGroup group) {
            return group;
        }
        var group = new ConsumerGroup(id, journal, config, authorizer);
        put(id, group);
        return group;
    }
}
