package io.millrace.core.authorized;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The committed offsets of the groups that this broker coordinates. A partition of a denied topic fails alone. Each topic
 * is checked once for a request: if an ACL changed in between, the response could acknowledge a partition that was skipped.
 */
public final class AuthorizedOffsets {
    public record PartitionCommit(TopicRef topic, int partition, OffsetCommit offset) {}

    public record TopicPartitions(TopicRef topic, List<Integer> partitions) {}

    /** A partition without a commit is refused with {@link ErrorCode#NONE}, which is how Kafka reports it. */
    public record PartitionOffset(int partition, Outcome<CommittedOffset> committed) {}

    public record TopicOffsets(TopicRef topic, List<PartitionOffset> partitions) {}

    /** With an error for the group, each partition that was asked for has an error too. */
    public record GroupOffsets(ErrorCode error, List<TopicOffsets> topics) {}

    private static final Outcome<CommittedOffset> NO_COMMIT = Outcome.refused(ErrorCode.NONE, "Nothing was committed.");

    private final MetadataCache metadata;
    private final GroupCoordinator groups;

    public AuthorizedOffsets(MetadataCache metadata, GroupCoordinator groups) {
        this.metadata = metadata;
        this.groups = groups;
    }

    /**
     * Gives one error code for each commit, in order.
     *
     * @param writer null outside a transaction
     */
    public CompletableFuture<List<ErrorCode>> commit(
            Permissions permissions,
            String groupId,
            MemberIdentity committer,
            @Nullable TransactionalWriter writer,
            List<PartitionCommit> commits) {
        Outcome<Done> allowed = writer == null
                ? permissions.toUseGroup(groupId)
                : permissions.toCommitInTransaction(writer.transactionalId(), groupId);
        ClusterImage image = metadata.image();
        var topics = new HashMap<TopicRef, Outcome<Topic>>();
        var names = new ArrayList<Outcome<TopicPartition>>(commits.size());
        var offsets = new LinkedHashMap<TopicPartition, OffsetCommit>();
        for (PartitionCommit commit : commits) {
            Outcome<TopicPartition> name = topics.computeIfAbsent(
                            commit.topic(),
                            ref -> allowed.flatMap(
                                    done -> permissions.findTopic(TopicAction.CHANGE_OFFSETS, ref, image)))
                    .map(topic -> new TopicPartition(topic.name(), commit.partition()));
            names.add(name);
            if (name.isOk()) {
                offsets.put(name.value(), commit.offset());
            }
        }
        return allowed.then(() -> writer == null
                        ? groups.commit(groupId, committer, offsets)
                        : groups.commitInTransaction(groupId, committer, writer, offsets))
                .thenApply(outcome -> {
                    List<ErrorCode> errors =
                            names.stream().map(name -> errorOf(name, outcome)).toList();
                    if (writer == null && committer.isNone()) {
                        DataAudit.alterOffsets(permissions.source(), groupId)
                                .recordPartitions(
                                        IntStream.range(0, commits.size())
                                                .boxed()
                                                .toList(),
                                        errors::get,
                                        (i, item) -> item.add(
                                                        "partition",
                                                        names.get(i)
                                                                        .map(TopicPartition::topic)
                                                                        .orElse(commits.get(i)
                                                                                .topic()
                                                                                .name())
                                                                + "-"
                                                                + commits.get(i).partition())
                                                .add(
                                                        "offset",
                                                        commits.get(i).offset().offset()));
                    }
                    return errors;
                });
    }

    /** If {@code wanted} is null, gives all that the group has committed in the topics that the caller may describe */
    public CompletableFuture<GroupOffsets> fetch(
            Permissions permissions,
            String groupId,
            MemberIdentity reader,
            @Nullable List<TopicPartitions> wanted,
            boolean requireStable) {
        ClusterImage image = metadata.image();
        Outcome<Done> allowed = permissions.toDescribeGroup(groupId);
        if (wanted == null) {
            return allowed.then(() -> groups.fetch(groupId, reader, null, requireStable))
                    .thenApply(outcome -> new GroupOffsets(
                            outcome.error(), visibleOffsets(permissions, image, outcome.orElse(Map.of()))));
        }
        List<Outcome<String>> names = wanted.stream()
                .map(each -> nameOf(permissions, each.topic(), image))
                .toList();
        var partitions = new ArrayList<TopicPartition>();
        for (int i = 0; i < wanted.size(); i++) {
            Outcome<String> name = names.get(i);
            if (name.isOk()) {
                wanted.get(i).partitions().forEach(index -> partitions.add(new TopicPartition(name.value(), index)));
            }
        }
        return allowed.then(() -> groups.fetch(groupId, reader, partitions, requireStable))
                .thenApply(outcome -> new GroupOffsets(
                        outcome.error(),
                        IntStream.range(0, wanted.size())
                                .mapToObj(i -> offsetsOf(wanted.get(i), names.get(i), outcome))
                                .toList()));
    }

    /** The result names the partitions that were refused alone. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> delete(
            Permissions permissions, String groupId, Set<TopicPartition> partitions) {
        AuditEvent event = DataAudit.deleteOffsets(permissions.source(), groupId);
        return event.record(
                checkAndDelete(permissions, groupId, partitions),
                errors -> event.recordPartitions(
                        partitions,
                        each -> errors.getOrDefault(each, ErrorCode.NONE),
                        (each, item) -> item.add("partition", each.toString())));
    }

    private CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> checkAndDelete(
            Permissions permissions, String groupId, Set<TopicPartition> partitions) {
        return permissions.toDeleteGroup(groupId).then(() -> {
            var topics = new HashMap<String, Outcome<Done>>();
            var errors = new HashMap<TopicPartition, ErrorCode>();
            var permitted = new HashSet<TopicPartition>();
            for (TopicPartition partition : partitions) {
                Outcome<Done> allowed = topics.computeIfAbsent(
                        partition.topic(), name -> permissions.onTopic(TopicAction.CHANGE_OFFSETS, name));
                if (allowed.isOk()) {
                    permitted.add(partition);
                } else {
                    errors.put(partition, allowed.error());
                }
            }
            return groups.deleteOffsets(groupId, permitted)
                    .thenApply(outcome -> outcome.map(refused -> {
                        errors.putAll(refused);
                        return errors;
                    }));
        });
    }

    private static ErrorCode errorOf(Outcome<TopicPartition> name, Outcome<Map<TopicPartition, ErrorCode>> committed) {
        return name.isOk() && committed.isOk()
                ? committed.value().getOrDefault(name.value(), ErrorCode.NONE)
                : name.and(committed).error();
    }

    /** A name that no topic has is no error: it merely has no offsets. */
    private static Outcome<String> nameOf(Permissions permissions, TopicRef ref, ClusterImage image) {
        return ref.isById()
                ? permissions.findTopic(TopicAction.DESCRIBE, ref, image).map(Topic::name)
                : permissions.onTopic(TopicAction.DESCRIBE, ref.name()).map(allowed -> ref.name());
    }

    private static TopicOffsets offsetsOf(
            TopicPartitions wanted,
            Outcome<String> name,
            Outcome<Map<TopicPartition, Outcome<CommittedOffset>>> fetched) {
        return new TopicOffsets(
                wanted.topic(),
                wanted.partitions().stream()
                        .map(index -> new PartitionOffset(
                                index,
                                name.and(fetched)
                                        .flatMap(offsets -> offsets.getOrDefault(
                                                new TopicPartition(name.value(), index), NO_COMMIT))))
                        .toList());
    }

    /** Leaves out deleted topics too. Each topic's partitions are sorted. */
    private static List<TopicOffsets> visibleOffsets(
            Permissions permissions, ClusterImage image, Map<TopicPartition, Outcome<CommittedOffset>> offsets) {
        var byTopic = new LinkedHashMap<String, List<PartitionOffset>>();
        offsets.forEach((name, committed) -> byTopic.computeIfAbsent(name.topic(), topic -> new ArrayList<>())
                .add(new PartitionOffset(name.partition(), committed)));
        var visible = new ArrayList<TopicOffsets>();
        byTopic.forEach((name, partitions) -> {
            Topic topic = image.topic(name);
            if (topic != null && permissions.seesTopic(name)) {
                partitions.sort(Comparator.comparingInt(PartitionOffset::partition));
                visible.add(new TopicOffsets(new TopicRef(name, topic.id(), false), partitions));
            }
        });
        return visible;
    }
}
