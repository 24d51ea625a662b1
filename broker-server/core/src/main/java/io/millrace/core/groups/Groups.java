package io.millrace.core.groups;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.coordinator.Action;
import io.millrace.core.coordinator.Coordinator;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.Patterns;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.transactions.Participants;
import io.millrace.core.transactions.Producer;
import io.millrace.core.transactions.Writer;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The groups that this broker coordinates. Others get NOT_COORDINATOR. May be called on any thread. */
public final class Groups {
    private static final int HEAP_PARTS = 5;

    private final NodeConfig config;
    private final RequestScheduler scheduler;
    private final Participants participants;
    private final Coordinator<GroupPartition> coordinator;

    public Groups(NodeConfig config, CoordinatorContext context, Participants participants) {
        this.config = config;
        this.participants = participants;
        this.scheduler = context.scheduler();
        this.coordinator = new Coordinator<>(
                topic(config),
                context,
                new StateMemory("groups and offsets", Runtime.getRuntime().maxMemory() / HEAP_PARTS),
                journal -> new GroupPartition(journal, config));
    }

    /** The id of the broker that coordinates it. */
    public CompletableFuture<Outcome<Integer>> locate(String groupId) {
        return coordinator.locate(groupId);
    }

    /** The partition that a transaction must include before it commits this group's offsets. */
    public CompletableFuture<Outcome<PartitionId>> partitionOf(String groupId) {
        return coordinator
                .topic()
                .thenApply(found ->
                        found.map(topic -> new PartitionId(topic.id(), InternalTopic.partitionFor(groupId, topic))));
    }

    /** The classic protocol. Answers when the next generation begins. */
    public CompletableFuture<Outcome<Joined>> join(String groupId, JoinRequest request) {
        return call(
                groupId,
                checkJoinable(groupId).flatMap(named -> request.check(config)),
                (state, answer) -> state.directory().join(groupId, request, answer));
    }

    /** The classic protocol. Answers when the leader has assigned. */
    public CompletableFuture<Outcome<Synced>> sync(String groupId, SyncRequest request) {
        return call(groupId, checkJoinable(groupId), (state, answer) -> {
            Outcome<ClassicCalls> group = state.directory().classic(groupId);
            if (group.isOk()) {
                group.value().sync(request, answer);
            } else {
                answer.accept(group.refusal());
            }
        });
    }

    /** The classic protocol. */
    public CompletableFuture<Outcome<Done>> heartbeat(String groupId, Membership member) {
        return ask(
                groupId,
                checkJoinable(groupId),
                state -> state.directory().classic(groupId).flatMap(group -> group.heartbeat(member)));
    }

    /** The classic protocol. Gives a result for each leaver. */
    public CompletableFuture<Outcome<List<ErrorCode>>> leave(String groupId, List<Membership> leavers) {
        return ask(groupId, checkJoinable(groupId), state -> {
            Outcome<ClassicCalls> group = state.directory().classic(groupId);
            return Outcome.ok(
                    group.isOk() ? group.value().leave(leavers) : Collections.nCopies(leavers.size(), group.error()));
        });
    }

    /** The whole of the consumer protocol. */
    public CompletableFuture<Outcome<Standing>> heartbeat(String groupId, ConsumerHeartbeat beat) {
        Outcome<Done> valid = checkId(groupId)
                .and(
                        groupId.isEmpty()
                                ? Outcome.refused(ErrorCode.INVALID_REQUEST, "A member must name its group.")
                                : beat.check(config));
        String pattern = beat.pattern();
        var checked = pattern == null || pattern.isEmpty() || !valid.isOk()
                ? completedFuture(valid)
                : scheduler.run(
                        new Object(), checkpoint -> Patterns.compile(pattern).and(valid));
        // A heartbeat can make the coordinator assign anew.
        return checked.thenCompose(verdict -> verdict.then(() -> coordinator.query(
                groupId, (state, answer) -> answer.accept(state.directory().heartbeat(groupId, beat)))));
    }

    /** Succeeds once the offsets are durable. The result names the partitions that were refused alone. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> commit(
            String groupId, Membership committer, Map<TopicPartition, OffsetCommit> offsets) {
        return ask(groupId, Done.OK, state -> state.offsets().commit(groupId, committer, Producer.NONE, offsets));
    }

    /** As {@link #commit}, but they count only if the writer's transaction commits. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> commitInTransaction(
            String groupId, Membership committer, Writer writer, Map<TopicPartition, OffsetCommit> offsets) {
        return call(groupId, Done.OK, (state, answer) -> {
            Journal journal = state.journal();
            participants.admit(
                    journal.seat(),
                    writer,
                    verdict -> journal.runIfOpen(() -> answer.accept(
                            verdict.error() == ErrorCode.NOT_ENOUGH_REPLICAS
                                    // Clients ask the same coordinator again after this.
                                    ? Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, verdict.message())
                                    : verdict.flatMap(admitted ->
                                            state.offsets().commit(groupId, committer, writer.producer(), offsets)))));
        });
    }

    /**
     * Partitions without a commit are left out.
     *
     * @param partitions null for all
     * @param requireStable refuses, with UNSTABLE_OFFSET_COMMIT, those that an open transaction may change
     */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<CommittedOffset>>>> fetch(
            String groupId, Membership reader, @Nullable Collection<TopicPartition> partitions, boolean requireStable) {
        // Such a reader is about to start from these offsets, and an old one would have records processed twice.
        Action<GroupPartition, Map<TopicPartition, Outcome<CommittedOffset>>> read =
                (state, answer) -> (requireStable ? state.journal().confirming(groupId, answer) : answer)
                        .accept(state.offsets().fetch(groupId, reader, partitions, requireStable));
        return checkId(groupId)
                .then(() -> partitions == null ? coordinator.query(groupId, read) : coordinator.call(groupId, read));
    }

    /** The result names the partitions that were refused alone. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> deleteOffsets(
            String groupId, Set<TopicPartition> partitions) {
        return ask(groupId, checkJoinable(groupId), state -> state.offsets().delete(groupId, partitions));
    }

    /** Only this broker's. */
    public CompletableFuture<Outcome<List<GroupSummary>>> list() {
        return coordinator.collect(GroupPartition::list);
    }

    /** Only this broker's. */
    public CompletableFuture<Outcome<List<GroupProgress>>> progress() {
        return coordinator.collect(GroupPartition::progress);
    }

    public CompletableFuture<Outcome<GroupDescription>> describe(String groupId) {
        return checkId(groupId)
                .then(() -> coordinator.query(groupId, (state, answer) -> answer.accept(state.describe(groupId))));
    }

    /** Deletes an empty group, with its offsets. */
    public CompletableFuture<Outcome<Done>> delete(String groupId) {
        return ask(groupId, Done.OK, state -> state.delete(groupId));
    }

    public StateMemory memory() {
        return coordinator.memory();
    }

    public void onImage(ClusterImage image, @Nullable MetadataChange change) {
        coordinator.onImage(image, change);
    }

    public void onMarker(TopicPartition name, Marker marker) {
        coordinator.onMarker(name, marker);
    }

    private <T> CompletableFuture<Outcome<T>> ask(
            String groupId, Outcome<Done> precondition, Function<GroupPartition, Outcome<T>> question) {
        return call(groupId, precondition, (state, answer) -> answer.accept(question.apply(state)));
    }

    private <T> CompletableFuture<Outcome<T>> call(
            String groupId, Outcome<Done> precondition, Action<GroupPartition, T> action) {
        return checkId(groupId).and(precondition).then(() -> coordinator.call(groupId, action));
    }

    private static Outcome<Done> checkId(String groupId) {
        return Fields.fits(groupId)
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_GROUP_ID, "A group's id has at most " + Short.MAX_VALUE + " bytes.");
    }

    /** Old consumers that pick their own partitions commit to the group with the empty id, but nobody joins it. */
    private static Outcome<Done> checkJoinable(String groupId) {
        return groupId.isEmpty()
                ? Outcome.refused(ErrorCode.INVALID_GROUP_ID, "A group's id cannot be empty.")
                : Done.OK;
    }

    private static InternalTopic topic(NodeConfig config) {
        return new InternalTopic(
                InternalTopic.GROUPS,
                config.get(GroupSettings.TOPIC_PARTITIONS),
                config.get(GroupSettings.TOPIC_REPLICATION_FACTOR),
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "segment.bytes",
                        config.get(GroupSettings.TOPIC_SEGMENT_BYTES).toString()));
    }
}
