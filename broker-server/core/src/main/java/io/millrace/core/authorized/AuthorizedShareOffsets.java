package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.groups.share.ShareOffset;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The start offsets of the share groups that this broker coordinates. A denied or unknown topic fails alone. */
public final class AuthorizedShareOffsets {
    /** A lag is not worth keeping the offsets of other partitions from an operator. */
    private static final int LAG_TIMEOUT_MS = 5000;

    /** The offset is -1 if the group has none, and the lag if that is so or the leader does not answer. */
    public record StartOffset(long offset, int leaderEpoch, long lag) {
        public static final StartOffset NONE = new StartOffset(-1, -1, -1);
    }

    private final MetadataCache metadata;
    private final ShareGroupCoordinator groups;
    private final LeaderRouter leaders;
    private final PeerNetwork peers;

    public AuthorizedShareOffsets(
            MetadataCache metadata, ShareGroupCoordinator groups, LeaderRouter leaders, PeerNetwork peers) {
        this.metadata = metadata;
        this.groups = groups;
        this.leaders = leaders;
        this.peers = peers;
    }

    /** If {@code wanted} is null, gives all that the group has in the topics that the caller may describe. */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<StartOffset>>>> describe(
            Permissions permissions, String groupId, @Nullable Collection<TopicPartition> wanted, Loop loop) {
        return permissions
                .toDescribeGroup(groupId)
                .then(() -> groups.offsets(groupId))
                .thenComposeAsync(
                        found -> {
                            // As in Kafka, a group that does not exist has no offsets.
                            Outcome<List<ShareOffset>> offsets =
                                    found.error() == ErrorCode.GROUP_ID_NOT_FOUND ? Outcome.ok(List.of()) : found;
                            return offsets.then(
                                    () -> withLags(permissions, offsets.value(), wanted, peers.backgroundScope(loop)));
                        },
                        loop);
    }

    /** Gives an outcome for each partition. */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> alter(
            Permissions permissions, String groupId, Map<TopicPartition, Long> offsets) {
        var outcomes = new LinkedHashMap<TopicPartition, Outcome<Done>>();
        AuditEvent event = DataAudit.alterShareOffsets(permissions.source(), groupId, offsets);
        var altered = permissions.toUseGroup(groupId).then(() -> {
            var accepted = new LinkedHashMap<PartitionId, Long>();
            var topics = new HashMap<String, Outcome<Topic>>();
            offsets.forEach((name, offset) -> outcomes.put(
                    name,
                    topics.computeIfAbsent(name.topic(), topic -> changeable(permissions, topic))
                            .flatMap(topic -> {
                                if (topic.partition(name.partition()) == null) {
                                    return Refusals.unknownPartition(topic, name.partition());
                                }
                                if (offset < 0) {
                                    return Outcome.refused(
                                            ErrorCode.INVALID_REQUEST, "A start offset cannot be negative.");
                                }
                                accepted.put(new PartitionId(topic.id(), name.partition()), offset);
                                return Done.OK;
                            })));
            CompletableFuture<Outcome<Done>> stored = accepted.isEmpty() && !offsets.isEmpty()
                    ? completedFuture(Done.OK)
                    : groups.resetOffsets(groupId, accepted);
            return stored.thenApply(reset -> reset.<Map<TopicPartition, Outcome<Done>>>map(done -> outcomes));
        });
        return event.record(altered, results -> event.record(firstError(results.values())));
    }

    /** Gives an outcome for each topic. */
    public CompletableFuture<Outcome<Map<String, Outcome<Topic>>>> delete(
            Permissions permissions, String groupId, Collection<String> topicNames) {
        AuditEvent event = DataAudit.deleteShareOffsets(permissions.source(), groupId, topicNames);
        var deleted = permissions.toDeleteGroup(groupId).then(() -> {
            Map<String, Outcome<Topic>> topics = new LinkedHashMap<>();
            topicNames.forEach(name -> topics.put(name, changeable(permissions, name)));
            Set<UUID> ids = topics.values().stream()
                    .filter(Outcome::isOk)
                    .map(topic -> topic.value().id())
                    .collect(Collectors.toSet());
            if (ids.isEmpty() && !topics.isEmpty()) {
                return completedFuture(Outcome.ok(topics));
            }
            return groups.deleteOffsets(groupId, ids)
                    .thenApply(outcome -> outcome.map(hadOffsets -> {
                        topics.replaceAll((name, topic) -> !topic.isOk()
                                        || hadOffsets.contains(topic.value().id())
                                ? topic
                                : Outcome.refused(
                                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                                        "The group has no offsets in this topic."));
                        return topics;
                    }));
        });
        return event.record(deleted, results -> event.record(firstError(results.values())));
    }

    private Outcome<Topic> changeable(Permissions permissions, String name) {
        return permissions.findTopic(TopicAction.CHANGE_OFFSETS, TopicRef.named(name), metadata.image());
    }

    /** A change counts as made if any part of it is. */
    private static ErrorCode firstError(Collection<? extends Outcome<?>> outcomes) {
        return outcomes.isEmpty() || outcomes.stream().anyMatch(Outcome::isOk)
                ? ErrorCode.NONE
                : outcomes.iterator().next().error();
    }

    private CompletableFuture<Outcome<Map<TopicPartition, Outcome<StartOffset>>>> withLags(
            Permissions permissions,
            List<ShareOffset> offsets,
            @Nullable Collection<TopicPartition> wanted,
            CallScope scope) {
        ClusterImage image = metadata.image();
        var stored = new TreeMap<TopicPartition, ShareOffset>();
        for (ShareOffset offset : offsets) {
            Topic topic = image.topic(offset.partition().topicId());
            if (topic != null && permissions.seesTopic(topic.name())) {
                stored.put(new TopicPartition(topic.name(), offset.partition().index()), offset);
            }
        }
        var allowed = new HashMap<String, Outcome<Done>>();
        Deadline deadline = scope.after(LAG_TIMEOUT_MS);
        List<TopicPartition> names = List.copyOf(wanted == null ? stored.keySet() : wanted);
        return Futures.map(
                        names,
                        name -> allowed.computeIfAbsent(
                                        name.topic(), topic -> permissions.onTopic(TopicAction.DESCRIBE, topic))
                                .then(() -> withLag(stored.get(name), scope, deadline)
                                        .thenApply(Outcome::ok)))
                .thenApply(results -> {
                    var byName = new LinkedHashMap<TopicPartition, Outcome<StartOffset>>();
                    for (int index = 0; index < names.size(); index++) {
                        byName.put(names.get(index), results.get(index));
                    }
                    return Outcome.ok(byName);
                });
    }

    private CompletableFuture<StartOffset> withLag(@Nullable ShareOffset offset, CallScope scope, Deadline deadline) {
        if (offset == null) {
            return completedFuture(StartOffset.NONE);
        }
        return leaders.findOffset(
                        scope, offset.partition(), PartitionLeader.EARLIEST, Isolation.READ_UNCOMMITTED, deadline)
                .thenCombine(
                        leaders.findOffset(
                                scope,
                                offset.partition(),
                                PartitionLeader.LATEST,
                                Isolation.READ_UNCOMMITTED,
                                deadline),
                        (start, end) -> new StartOffset(
                                offset.startOffset(),
                                offset.leaderEpoch(),
                                start.isOk() && end.isOk()
                                        ? offset.lag(
                                                start.value().offset(),
                                                end.value().offset())
                                        : -1));
    }
}
