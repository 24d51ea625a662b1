package io.millrace.core.groups;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.CoordinatedState;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.records.Marker;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One partition of {@code __consumer_offsets}. A group exists while it has a record of its own, or any offset. */
final class GroupPartition implements CoordinatedState {
    private final Journal journal;
    private final long expiryIntervalMs;
    private final GroupDirectory directory;
    private final OffsetStore store;
    private final OffsetDecisions offsets;
    private final Alarm expiry;

    GroupPartition(Journal journal, NodeConfig config) {
        this.journal = journal;
        this.expiryIntervalMs = config.get(GroupSettings.RETENTION_CHECK_INTERVAL_MS);
        this.store = new OffsetStore(journal);
        this.directory = new GroupDirectory(journal, config, id -> !store.of(id).isEmpty());
        this.offsets = new OffsetDecisions(journal, config, directory, store);
        this.expiry = journal.alarm(this::expire);
    }

    Journal journal() {
        return journal;
    }

    GroupDirectory directory() {
        return directory;
    }

    OffsetDecisions offsets() {
        return offsets;
    }

    @Override
    public void replay(byte[] key, byte @Nullable [] value, long producerId) {
        ByteBuffer in = ByteBuffer.wrap(key);
        short type = in.getShort();
        String groupId = Fields.string(in);
        if (type == GroupKeys.OFFSET) {
            store.replay(groupId, GroupKeys.partitionIn(in), value, producerId);
        } else {
            directory.replay(type, groupId, in, value);
        }
    }

    @Override
    public void onLoaded() {
        directory.all().values().forEach(Group::resume);
        store.eraseDeletedTopics();
        expiry.set(expiryIntervalMs);
    }

    @Override
    public void onMarker(Marker marker) {
        store.onMarker(marker);
    }

    @Override
    public void onTopicsChanged(boolean anyDeleted) {
        directory.onTopicsChanged();
        if (anyDeleted) {
            store.eraseDeletedTopics();
        }
    }

    List<GroupSummary> list() {
        return Stream.concat(
                        directory.all().values().stream().map(Group::summary),
                        store.groupIds().stream()
                                .filter(id -> directory.get(id) == null)
                                .map(GroupSummary::ofOffsetsAlone))
                .toList();
    }

    List<GroupProgress> progress() {
        return list().stream()
                .map(summary -> {
                    Group group = directory.get(summary.id());
                    GroupDescription description = group == null ? null : group.describe();
                    int members =
                            description == null ? 0 : description.members().size();
                    return new GroupProgress(summary, members, List.copyOf(store.of(summary.id())), description);
                })
                .toList();
    }

    Outcome<GroupDescription> describe(String id) {
        Group group = directory.get(id);
        if (group != null) {
            return Outcome.ok(group.describe());
        }
        return store.of(id).isEmpty()
                ? Group.notFound()
                : Outcome.ok(new GroupDescription.Classic(GroupSummary.ofOffsetsAlone(id), "", List.of()));
    }

    Outcome<Done> delete(String id) {
        Group group = directory.get(id);
        if (group == null && store.of(id).isEmpty()) {
            return Group.notFound();
        }
        if (group != null && !group.isEmpty()) {
            return Outcome.refused(ErrorCode.NON_EMPTY_GROUP, "The group still has members.");
        }
        return journal.checkWritable().map(writable -> {
            store.erase(id, offset -> true);
            directory.erase(id);
            return Done.DONE;
        });
    }

    private void expire() {
        offsets.expire();
        // One that has only just become empty may have a member on its way.
        long cutMs = journal.timeMs() - expiryIntervalMs;
        Map.copyOf(directory.all()).forEach((id, group) -> {
            if (group.isEmpty() && group.emptySinceMs() <= cutMs && store.of(id).isEmpty()) {
                directory.erase(id);
            }
        });
        expiry.set(expiryIntervalMs);
    }
}
