package io.millrace.core.groups.common;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.security.Authorizer;
import io.millrace.core.settings.NodeConfig;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The groups of one {@code __consumer_offsets} partition that have, or had, members. All {@link GroupType}s share it, so
 * a group id has one type at a time.
 */
public final class GroupTable {
    /** Heap for a group without members. */
    private static final int HEAP_BYTES_PER_GROUP = 1000;

    private final CoordinatorLog log;
    private final NodeConfig config;
    private final Authorizer authorizer;
    private final Predicate<String> hasOffsets;
    private final Map<String, Group> groups = new HashMap<>();

    /** {@code hasOffsets} tells whether a group id has committed offsets. */
    public GroupTable(CoordinatorLog log, NodeConfig config, Predicate<String> hasOffsets) {
        this.log = log;
        this.config = config;
        this.authorizer = new Authorizer(config);
        this.hasOffsets = hasOffsets;
    }

    public CoordinatorLog log() {
        return log;
    }

    public NodeConfig config() {
        return config;
    }

    public Authorizer authorizer() {
        return authorizer;
    }

    public @Nullable Group get(String id) {
        return groups.get(id);
    }

    /** Empty if there is no such group, or if it is of another type. */
    public <G extends Group> Optional<G> get(String id, Class<G> type) {
        return Optional.ofNullable(groups.get(id)).filter(type::isInstance).map(type::cast);
    }

    public Map<String, Group> all() {
        return Collections.unmodifiableMap(groups);
    }

    /** Whether the id is free for a new group of any type: no group has it, or only one that holds nothing. */
    public boolean isVacant(String id) {
        Group group = groups.get(id);
        return group == null || (group.isEmpty() && !group.hasOwnOffsets());
    }

    /** Whether the id has committed offsets. */
    public boolean hasOffsets(String id) {
        return hasOffsets.test(id);
    }

    /** Whether the coordinator's memory has room to {@link #create} a group with this id. */
    public Outcome<Done> checkRoom(String id, long firstMemberBytes) {
        long moreBytes = groups.containsKey(id) ? 0 : heapBytesOf(id) + firstMemberBytes;
        return log.memory().checkGrowth(moreBytes, hasOffsets.test(id), ErrorCode.GROUP_MAX_SIZE_REACHED);
    }

    /** Adds the group. If another has its id, that one is deleted first. */
    public <G extends Group> G create(String id, G group) {
        delete(id);
        return replay(id, group);
    }

    /** Closes the group and writes its tombstones. Its offsets stay. */
    public void delete(String id) {
        log.write(id, remove(id).stream());
    }

    /** Like {@link #create}, but writes nothing. */
    public <G extends Group> G replay(String id, G group) {
        remove(id);
        groups.put(id, group);
        log.memory().add(heapBytesOf(id));
        return group;
    }

    /** Like {@link #delete}, but writes nothing. */
    public void replayTombstone(String id) {
        remove(id);
    }

    /** Returns the group's tombstones. */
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
}
