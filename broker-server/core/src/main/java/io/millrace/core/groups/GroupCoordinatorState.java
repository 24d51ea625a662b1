package io.millrace.core.groups;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorState;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.groups.offsets.OffsetRecords;
import io.millrace.core.groups.offsets.OffsetRules;
import io.millrace.core.groups.offsets.OffsetStore;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.records.Marker;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The groups and offsets of one {@code __consumer_offsets} partition. A group exists while it has a group record or any
 * offset.
 */
final class GroupCoordinatorState implements CoordinatorState {
    private final CoordinatorLog log;
    private final long expiryIntervalMs;
    private final GroupTypes types;
    private final GroupTable groups;
    private final OffsetStore store;
    private final OffsetRules offsets;
    private final BiConsumer<TransactionalWriter, Consumer<Outcome<Done>>> verifier;
    private final DeadlineTimer expiry;

    /** {@code verifier} has the transaction coordinator confirm that this partition is in a writer's transaction. */
    GroupCoordinatorState(
            CoordinatorLog log,
            NodeConfig config,
            GroupTypes types,
            BiConsumer<TransactionalWriter, Consumer<Outcome<Done>>> verifier) {
        this.types = types;
        this.verifier = verifier;
        this.log = log;
        this.expiryIntervalMs = config.get(GroupSettings.RETENTION_CHECK_INTERVAL_MS);
        this.store = new OffsetStore(log);
        this.groups = new GroupTable(log, config, id -> !store.of(id).isEmpty());
        this.offsets = new OffsetRules(log, config, groups, store);
        this.expiry = log.timer(this::expire);
    }

    CoordinatorLog log() {
        return log;
    }

    GroupTable groups() {
        return groups;
    }

    OffsetRules offsets() {
        return offsets;
    }

    @Override
    public void replay(byte[] key, byte @Nullable [] value, long producerId) {
        ByteBuffer in = ByteBuffer.wrap(key);
        short keyType = in.getShort();
        String groupId = RecordFields.string(in);
        if (keyType == OffsetRecords.KEY_TYPE) {
            store.replay(groupId, in, value, producerId);
        } else {
            types.recordType(keyType).replayer().replay(groups, groupId, in, value);
        }
    }

    @Override
    public void onLoaded() {
        groups.all().values().forEach(Group::onLoaded);
        store.deleteOffsetsOfDeletedTopics();
        expiry.set(expiryIntervalMs);
    }

    @Override
    public void onMarker(Marker marker) {
        store.onMarker(marker);
    }

    @Override
    public void onTopicsChanged(boolean anyDeleted) {
        groups.all().values().forEach(Group::onTopicsChanged);
        if (anyDeleted) {
            store.deleteOffsetsOfDeletedTopics();
        }
    }

    void commitInTransaction(
            String groupId,
            MemberIdentity committer,
            TransactionalWriter writer,
            Map<TopicPartition, OffsetCommit> commits,
            Consumer<Outcome<Map<TopicPartition, ErrorCode>>> answer) {
        verifier.accept(
                writer,
                verified -> log.runIfOpen(() -> answer.accept(
                        verified.error() == ErrorCode.NOT_ENOUGH_REPLICAS
                                // After this error, clients retry TxnOffsetCommit on the same coordinator.
                                ? Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, verified.message())
                                : verified.flatMap(
                                        done -> offsets.commit(groupId, committer, writer.producer(), commits)))));
    }

    List<GroupSummary> list() {
        return Stream.concat(
                        groups.all().values().stream().map(Group::summary),
                        store.groupIds().stream()
                                .filter(id -> groups.get(id) == null)
                                .map(id -> ClassicGroupDescription.ofSimpleGroup(id)
                                        .summary()))
                .toList();
    }

    List<GroupProgress> progress() {
        return list().stream()
                .map(summary -> {
                    Group group = groups.get(summary.id());
                    GroupDescription description = group == null ? null : group.describe();
                    int members =
                            description == null ? 0 : description.members().size();
                    return new GroupProgress(summary, members, List.copyOf(store.of(summary.id())), description);
                })
                .toList();
    }

    Outcome<GroupDescription> describe(String id) {
        Group group = groups.get(id);
        if (group != null) {
            return Outcome.ok(group.describe());
        }
        return store.of(id).isEmpty() ? Group.notFound() : Outcome.ok(ClassicGroupDescription.ofSimpleGroup(id));
    }

    Outcome<Done> delete(String id) {
        Group group = groups.get(id);
        if (group == null && store.of(id).isEmpty()) {
            return Group.notFound();
        }
        if (group != null && !group.isEmpty()) {
            return Outcome.refused(ErrorCode.NON_EMPTY_GROUP, "The group still has members.");
        }
        return log.checkWritable().map(writable -> {
            store.delete(id, offset -> true);
            groups.delete(id);
            return Done.DONE;
        });
    }

    private void expire() {
        offsets.expire();
        // A group that has only just become empty may be about to get a member.
        long cutMs = log.timeMs() - expiryIntervalMs;
        Map.copyOf(groups.all()).forEach((id, group) -> {
            if (groups.isVacant(id)
                    && group.emptySinceMs() <= cutMs
                    && store.of(id).isEmpty()) {
                groups.delete(id);
            }
        });
        expiry.set(expiryIntervalMs);
    }
}
