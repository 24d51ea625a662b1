package io.millrace.core.groups.offsets;

import com.google.common.math.LongMath;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rules for committing, fetching, deleting and expiring offsets. A map of error codes holds only the partitions
 * that failed individually.
 */
public final class OffsetRules {
    private static final int MAX_COMMIT_BYTES = 16 << 20;

    /** The fixed fields of an offset's record, rounded up. */
    private static final int BYTES_PER_OFFSET = 64;

    private final CoordinatorLog log;
    private final NodeConfig config;
    private final GroupTable groups;
    private final OffsetStore store;

    public OffsetRules(CoordinatorLog log, NodeConfig config, GroupTable groups, OffsetStore store) {
        this.log = log;
        this.config = config;
        this.groups = groups;
        this.store = store;
    }

    /** {@code producer} is {@link ProducerIdentity#NONE} outside a transaction. */
    public Outcome<Map<TopicPartition, ErrorCode>> commit(
            String groupId,
            MemberIdentity committer,
            ProducerIdentity producer,
            Map<TopicPartition, OffsetCommit> commits) {
        return commit(
                groupId,
                producer,
                commits,
                accepted -> checkCommitter(groupId, committer, !producer.equals(ProducerIdentity.NONE), accepted));
    }

    /** For the offsets of topics that are being restored, which no member of the group can be reading yet. */
    public Outcome<Map<TopicPartition, ErrorCode>> restore(String groupId, Map<TopicPartition, OffsetCommit> commits) {
        return commit(groupId, ProducerIdentity.NONE, commits, accepted -> Done.OK);
    }

    /** Whether the group has members here. */
    public boolean isActive(String groupId) {
        Group group = groups.get(groupId);
        return group != null && !group.isEmpty();
    }

    /** Gives whether the group is active here. If not, takes those of a link's offsets that {@link CopiedOffset#replaces} allows. */
    public Outcome<Boolean> copy(String groupId, long linkCreatedMs, List<CopiedOffset> offsets) {
        if (isActive(groupId)) {
            return Outcome.ok(true);
        }
        List<CommittedOffset> accepted = offsets.stream()
                .filter(offset -> offset.replaces(store.get(groupId, offset.name()), linkCreatedMs)
                        && !store.isPending(groupId, offset.name()))
                .map(offset -> toCommitted(offset.name(), offset.commit(), CommittedOffset.COPIED))
                .filter(Outcome::isOk)
                .map(Outcome::value)
                .toList();
        return (accepted.isEmpty() ? Done.OK : write(groupId, ProducerIdentity.NONE, accepted)).map(done -> false);
    }

    private Outcome<Map<TopicPartition, ErrorCode>> commit(
            String groupId,
            ProducerIdentity producer,
            Map<TopicPartition, OffsetCommit> commits,
            Function<List<CommittedOffset>, Outcome<Done>> checkAllowed) {
        var refused = new HashMap<TopicPartition, ErrorCode>();
        var accepted = new ArrayList<CommittedOffset>(commits.size());
        commits.forEach((name, commit) -> {
            Outcome<CommittedOffset> offset = toCommitted(name, commit, expireTimeOf(commit));
            if (offset.isOk()) {
                accepted.add(offset.value());
            } else {
                refused.put(name, offset.error());
            }
        });
        return checkAllowed
                .apply(accepted)
                .flatMap(allowed -> write(groupId, producer, accepted))
                .map(written -> refused);
    }

    private Outcome<Done> write(String groupId, ProducerIdentity producer, List<CommittedOffset> accepted) {
        return checkSize(groupId, accepted)
                .flatMap(fits -> log.memory()
                        .checkGrowth(
                                store.growthBy(groupId, accepted, !producer.equals(ProducerIdentity.NONE)),
                                groups.get(groupId) != null
                                        || !store.of(groupId).isEmpty(),
                                ErrorCode.POLICY_VIOLATION))
                .flatMap(fits -> log.checkWritable())
                .flatMap(writable -> store.commit(groupId, accepted, producer));
    }

    /** Partitions without a committed offset are left out. */
    public Outcome<Map<TopicPartition, Outcome<CommittedOffset>>> fetch(
            String groupId,
            MemberIdentity reader,
            @Nullable Collection<TopicPartition> partitions,
            boolean requireStable) {
        Group group = groups.get(groupId);
        Outcome<Done> allowed = group == null ? Done.OK : group.checkFetch(reader);

        return allowed.map(done -> {
            var found = new LinkedHashMap<TopicPartition, Outcome<CommittedOffset>>();
            for (TopicPartition name : partitions != null
                    ? partitions
                    : store.of(groupId).stream().map(CommittedOffset::name).toList()) {
                CommittedOffset offset = store.get(groupId, name);
                if (requireStable && store.isPending(groupId, name)) {
                    found.put(
                            name,
                            Outcome.refused(
                                    ErrorCode.UNSTABLE_OFFSET_COMMIT, "An open transaction may change the offset."));
                } else if (offset != null) {
                    found.put(name, Outcome.ok(offset));
                }
            }
            return found;
        });
    }

    public Outcome<Map<TopicPartition, ErrorCode>> delete(String groupId, Set<TopicPartition> partitions) {
        Group group = groups.get(groupId);
        if (group == null && store.of(groupId).isEmpty()) {
            return Group.notFound();
        }
        Optional<Set<String>> subscribed = group == null ? Optional.of(Set.of()) : group.subscribedTopics();
        if (subscribed.isEmpty()) {
            return Outcome.refused(ErrorCode.NON_EMPTY_GROUP, "The group has members, which may be using the offsets.");
        }
        var refused = new HashMap<TopicPartition, ErrorCode>();
        for (TopicPartition name : partitions) {
            if (topicOf(name) == null) {
                refused.put(name, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
            } else if (subscribed.get().contains(name.topic())) {
                refused.put(name, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
            }
        }
        return log.checkWritable().map(writable -> {
            store.delete(groupId, offset -> partitions.contains(offset.name()) && !refused.containsKey(offset.name()));
            return refused;
        });
    }

    /**
     * An offset is kept while a member subscribes to its topic, and for the retention time after its group was last
     * used. A commit's own retention time counts from the commit alone.
     */
    public void expire() {
        long nowMs = log.timeMs();
        long cutMs = nowMs - TimeUnit.MINUTES.toMillis(config.get(GroupSettings.RETENTION_MINUTES));
        for (String groupId : List.copyOf(store.groupIds())) {
            Group group = groups.get(groupId);
            boolean isEmpty = group == null || group.isEmpty();
            boolean wasJustEmptied = group != null && isEmpty && group.emptySinceMs() > cutMs;
            Predicate<CommittedOffset> isDue = offset -> offset.hasExpireTime()
                    ? offset.expireTimeMs() <= nowMs
                    : !wasJustEmptied && offset.commitTimeMs() <= cutMs;
            Optional<Set<String>> subscribed =
                    group == null || isEmpty ? Optional.of(Set.of()) : group.subscribedTopics();
            subscribed.ifPresent(read -> store.expire(groupId, isDue.and(offset -> !read.contains(offset.topic()))));
        }
    }

    private Outcome<CommittedOffset> toCommitted(TopicPartition name, OffsetCommit commit, long expireTimeMs) {
        Topic topic = topicOf(name);
        if (topic == null) {
            return Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no such partition.");
        }
        String metadata = commit.metadata().isEmpty() ? "" : commit.metadata();
        if (metadata.length() > config.get(GroupSettings.METADATA_MAX_BYTES) || !RecordFields.fits(metadata)) {
            return Outcome.refused(ErrorCode.OFFSET_METADATA_TOO_LARGE, "The metadata is too long.");
        }
        return Outcome.ok(new CommittedOffset(
                topic.name(),
                topic.id(),
                name.partition(),
                commit.offset(),
                commit.leaderEpoch(),
                metadata,
                log.timeMs(),
                expireTimeMs));
    }

    /** Until an upgrade is finalized, a commit's retention time is ignored: refusing it would stop running consumers. */
    private long expireTimeOf(OffsetCommit commit) {
        return commit.retentionMs() == OffsetCommit.DEFAULT_RETENTION
                        || !FeatureGate.OFFSET_RETENTION_TIME
                                .check(log.image().features())
                                .isOk()
                ? CommittedOffset.NO_EXPIRE_TIME
                : LongMath.saturatedAdd(log.timeMs(), Math.max(0, commit.retentionMs()));
    }

    private Outcome<Done> checkCommitter(
            String groupId, MemberIdentity committer, boolean inTransaction, List<CommittedOffset> offsets) {
        Group group = groups.get(groupId);
        if (group == null) {
            if (committer.generation() < 0) {
                return Done.OK;
            }
            return store.of(groupId).isEmpty() ? Group.notFound() : Group.unknownMember();
        }
        return group.checkCommit(
                committer,
                inTransaction,
                offsets.stream()
                        .map(offset -> new PartitionId(offset.topicId(), offset.partition()))
                        .toList());
    }

    private static Outcome<Done> checkSize(String groupId, List<CommittedOffset> offsets) {
        long bytes = 0;
        for (CommittedOffset offset : offsets) {
            bytes += BYTES_PER_OFFSET
                    + groupId.length()
                    + offset.topic().length()
                    + offset.metadata().length();
        }
        return bytes <= MAX_COMMIT_BYTES
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_COMMIT_OFFSET_SIZE, "One commit may take " + MAX_COMMIT_BYTES + " bytes.");
    }

    private @Nullable Topic topicOf(TopicPartition name) {
        Topic topic = log.image().topic(name.topic());
        return topic == null || topic.partition(name.partition()) == null ? null : topic;
    }
}
