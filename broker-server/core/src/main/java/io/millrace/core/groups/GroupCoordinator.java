package io.millrace.core.groups;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.Coordinator;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRuntime;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.coordinator.RegexCompiler;
import io.millrace.core.coordinator.ShardOperation;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncRequest;
import io.millrace.core.groups.classic.SyncResult;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroups;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.CopiedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionParticipant;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The group coordinator: group membership and committed offsets. A request for a group whose {@code __consumer_offsets}
 * partition another broker leads gets NOT_COORDINATOR. May be called on any thread.
 */
public final class GroupCoordinator implements Coordinator {
    private static final int HEAP_PARTS = 5;

    private final NodeConfig config;
    private final RequestScheduler scheduler;
    private final SourceOffsets sourceOffsets;

    private final CoordinatorRuntime<GroupCoordinatorState> runtime;

    public GroupCoordinator(
            NodeConfig config,
            CoordinatorContext context,
            TransactionParticipant participant,
            SourceOffsets sourceOffsets) {
        this.sourceOffsets = sourceOffsets;
        this.config = config;

        this.scheduler = context.scheduler();
        this.runtime = new CoordinatorRuntime<>(
                topic(config),
                context,
                new CoordinatorMemory(
                        "groups", "groups and offsets", Runtime.getRuntime().maxMemory() / HEAP_PARTS),
                (log, handle) -> new GroupCoordinatorState(
                        log,
                        config,
                        GroupTypes.REGISTERED,
                        (writer, callback) -> participant.verify(handle, writer, callback)));
    }

    /** The id of the broker that coordinates the group. */
    public CompletableFuture<Outcome<Integer>> findCoordinator(String groupId) {
        return runtime.findCoordinator(groupId);
    }

    /**
     * The {@code __consumer_offsets} partition that a transaction must include before it commits this group's offsets.
     */
    public CompletableFuture<Outcome<PartitionId>> partitionOf(String groupId) {
        return runtime.topic()
                .thenApply(found ->
                        found.map(topic -> new PartitionId(topic.id(), InternalTopic.partitionFor(groupId, topic))));
    }

    /** JoinGroup. Completes when the next generation begins. */
    public CompletableFuture<Outcome<JoinResult>> join(String groupId, JoinRequest request) {
        return afterSourceOffsets(
                groupId,
                () -> call(
                        groupId,
                        checkJoinable(groupId).flatMap(named -> request.check(config)),
                        (state, answer) -> ClassicGroups.join(state.groups(), groupId, request, answer)));
    }

    /** SyncGroup. Completes when the group's leader has sent the assignments. */
    public CompletableFuture<Outcome<SyncResult>> sync(String groupId, SyncRequest request) {
        return call(
                groupId,
                checkJoinable(groupId),
                (state, answer) -> ClassicGroups.sync(state.groups(), groupId, request, answer));
    }

    /** Heartbeat, of the classic protocol. */
    public CompletableFuture<Outcome<Done>> heartbeat(String groupId, MemberIdentity member) {
        return callSync(
                groupId, checkJoinable(groupId), state -> ClassicGroups.heartbeat(state.groups(), groupId, member));
    }

    /** LeaveGroup. Gives an error code for each member. */
    public CompletableFuture<Outcome<List<ErrorCode>>> leave(String groupId, List<MemberIdentity> identities) {
        return callSync(
                groupId,
                checkJoinable(groupId),
                state -> Outcome.ok(ClassicGroups.leave(state.groups(), groupId, identities)));
    }

    /** ConsumerGroupHeartbeat (KIP-848), which also joins and leaves. */
    public CompletableFuture<Outcome<HeartbeatResult>> heartbeat(String groupId, ConsumerHeartbeat heartbeat) {
        Outcome<Done> valid = checkId(groupId)
                .and(
                        groupId.isEmpty()
                                ? Outcome.refused(ErrorCode.INVALID_REQUEST, "A member must name its group.")
                                : heartbeat.check(config));
        String pattern = heartbeat.pattern();
        var checked = pattern == null || pattern.isEmpty() || !valid.isOk()
                ? completedFuture(valid)
                : scheduler.run(
                        new Object(),
                        checkpoint -> RegexCompiler.compile(pattern).and(valid));
        // This is a query because a heartbeat can run the assignor, whose cost grows with the group.
        Supplier<CompletableFuture<Outcome<HeartbeatResult>>> query = () -> runtime.query(
                groupId,
                (state, answer) -> answer.accept(ConsumerGroups.heartbeat(state.groups(), groupId, heartbeat)));
        return checked.thenCompose(
                validated -> validated.then(() -> heartbeat.member().generation() == ConsumerHeartbeat.JOINING
                        ? afterSourceOffsets(groupId, query)
                        : query.get()));
    }

    /** OffsetCommit. Succeeds once the offsets are committed. The map holds the partitions that failed individually. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> commit(
            String groupId, MemberIdentity committer, Map<TopicPartition, OffsetCommit> offsets) {
        return callSync(
                groupId, Done.OK, state -> state.offsets().commit(groupId, committer, ProducerIdentity.NONE, offsets));
    }

    /**
     * Like {@link #commit}, whoever the group's members are.
     *
     * @param isWanted is asked on the coordinator's shard, so that a late request cannot undo a member's commit
     */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> restore(
            String groupId, Map<TopicPartition, OffsetCommit> offsets, Predicate<ClusterImage> isWanted) {
        return callInRestore(groupId, isWanted, state -> state.offsets().restore(groupId, offsets));
    }

    <T> CompletableFuture<Outcome<T>> callInRestore(
            String groupId, Predicate<ClusterImage> isWanted, Function<GroupCoordinatorState, Outcome<T>> operation) {
        return callSync(
                groupId,
                Done.OK,
                state -> isWanted.test(state.log().image())
                        ? operation.apply(state)
                        : Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, "No such restore is under way."));
    }

    /** Commits the offsets that a link has read at its source, unless the group is active here. Gives whether it is. */
    public CompletableFuture<Outcome<Boolean>> copy(String groupId, long linkCreatedMs, List<CopiedOffset> offsets) {
        return callSync(groupId, Done.OK, state -> state.offsets().copy(groupId, linkCreatedMs, offsets));
    }

    /** TxnOffsetCommit. Like {@link #commit}, but the offsets take effect only if the writer's transaction commits. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> commitInTransaction(
            String groupId,
            MemberIdentity committer,
            TransactionalWriter writer,
            Map<TopicPartition, OffsetCommit> offsets) {
        return call(
                groupId,
                Done.OK,
                (state, answer) -> state.commitInTransaction(groupId, committer, writer, offsets, answer));
    }

    /**
     * OffsetFetch. Partitions without a committed offset are left out.
     *
     * @param partitions null for all
     * @param requireStable gives UNSTABLE_OFFSET_COMMIT for an offset that an open transaction may change (KIP-447)
     */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<CommittedOffset>>>> fetch(
            String groupId,
            MemberIdentity reader,
            @Nullable Collection<TopicPartition> partitions,
            boolean requireStable) {
        // A requireStable reader is about to consume from these offsets. Stale ones from a deposed coordinator would
        // make it process records twice.
        ShardOperation<GroupCoordinatorState, Map<TopicPartition, Outcome<CommittedOffset>>> read =
                (state, answer) -> (requireStable ? state.log().afterLeadershipCheck(groupId, answer) : answer)
                        .accept(state.offsets().fetch(groupId, reader, partitions, requireStable));
        // Consumers name their partitions. Links do not, so two clusters that copy from each other never wait for each
        // other.
        return checkId(groupId)
                .then(() -> partitions == null
                        ? runtime.query(groupId, read)
                        : afterSourceOffsets(groupId, () -> runtime.call(groupId, read)));
    }

    /** OffsetDelete. The map holds the partitions that failed individually. */
    public CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> deleteOffsets(
            String groupId, Set<TopicPartition> partitions) {
        return callSync(
                groupId, checkJoinable(groupId), state -> state.offsets().delete(groupId, partitions));
    }

    /** ListGroups: the groups that this broker coordinates. */
    public CompletableFuture<Outcome<List<GroupSummary>>> list() {
        return runtime.collect(GroupCoordinatorState::list);
    }

    /** The groups that this broker coordinates, with their members and offsets. */
    public CompletableFuture<Outcome<List<GroupProgress>>> progress() {
        return runtime.collect(GroupCoordinatorState::progress);
    }

    public CompletableFuture<Outcome<GroupDescription>> describe(String groupId) {
        return checkId(groupId)
                .then(() -> runtime.query(groupId, (state, answer) -> answer.accept(state.describe(groupId))));
    }

    /** Deletes an empty group, with its offsets. */
    public CompletableFuture<Outcome<Done>> delete(String groupId) {
        return callSync(groupId, Done.OK, state -> state.delete(groupId));
    }

    @Override
    public CoordinatorRuntime<?> runtime() {
        return runtime;
    }

    /** A group without members may have just left a link's source, with later offsets than the link has copied. */
    private <T> CompletableFuture<Outcome<T>> afterSourceOffsets(
            String groupId, Supplier<CompletableFuture<Outcome<T>>> request) {
        if (!sourceOffsets.exist()) {
            return request.get();
        }
        return callSync(groupId, Done.OK, state -> Outcome.ok(state.offsets().isActive(groupId)))
                .thenCompose(isActive -> isActive.then(
                        () -> isActive.value() ? completedFuture(Done.OK) : sourceOffsets.copyNow(groupId, this)))
                .thenCompose(copied -> copied.then(request));
    }

    <T> CompletableFuture<Outcome<T>> callSync(
            String groupId, Outcome<Done> precondition, Function<GroupCoordinatorState, Outcome<T>> operation) {
        return call(groupId, precondition, (state, answer) -> answer.accept(operation.apply(state)));
    }

    private <T> CompletableFuture<Outcome<T>> call(
            String groupId, Outcome<Done> precondition, ShardOperation<GroupCoordinatorState, T> operation) {
        return checkId(groupId).and(precondition).then(() -> runtime.call(groupId, operation));
    }

    private static Outcome<Done> checkId(String groupId) {
        return RecordFields.fits(groupId)
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_GROUP_ID, "A group's id has at most " + Short.MAX_VALUE + " bytes.");
    }

    /**
     * Old consumers that assign their own partitions commit to the empty group id, but no member may join that group.
     */
    static Outcome<Done> checkJoinable(String groupId) {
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
