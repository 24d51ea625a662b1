package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.isr.FollowerLag;
import io.millrace.replication.tiering.LeaderTiering;
import io.millrace.replication.tiering.UploadLag;
import io.millrace.storage.LogOrigin;
import io.millrace.storage.LostTail;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogMove;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One partition's replica on this broker. It creates and deletes the log, and gives it the role that the cluster image
 * asks for.
 */
final class Replica {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final long RETRY_DELAY_MS = 1000;
    private static final int MAX_WAITING_REQUESTS = 1000;

    private final Shard shard;
    private final TopicPartition name;
    private final Queue<Runnable> waiting = new ArrayDeque<>(1);
    private final LogTaskRunner tasks;
    private final ReplicaHealth health;
    private final DamageInspector inspector;
    private boolean mayBeOnDisk = true;
    private int lastLeaderEpoch = -1;

    private boolean hasRepairDraft;

    /** See {@link LeaderCopy#setSourceEndOffset}. It is the largest long while it is unknown. */
    private long sourceEndOffset = Long.MAX_VALUE;

    private @Nullable PartitionLog log;
    private @Nullable EpochContext context;
    private @Nullable ReplicaRole role;
    private @Nullable ReplicaMover mover;
    private @Nullable ReplicaSettings settings;
    private @Nullable CleanerLimits cleanerLimits;
    /** The log is being opened, truncated or deleted on the I/O pool. */
    private boolean isLogBusy;
    /** Set while the replica backs off after a failure of its disk. */
    private @Nullable IOException failure;

    Replica(Shard shard, TopicPartition name) {
        this.shard = shard;
        this.name = name;
        this.tasks = new LogTaskRunner(shard, name);
        this.health = new ReplicaHealth(shard, name);
        this.inspector = new DamageInspector(shard, this, health, this::onDamageFound);
    }

    static <T> Outcome<T> notLeader(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker does not lead " + name + ".");
    }

    static <T> Outcome<T> notHere(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker has no open replica of " + name + ".");
    }

    Outcome<Leader> leader(UUID topicId, int expectedEpoch) {
        if (health.isOffline()) {
            return offline();
        }
        if (failure != null) {
            return Outcome.refused(
                    ErrorCode.KAFKA_STORAGE_ERROR, "The log of " + name + " failed: " + failure.getMessage());
        }
        if (context == null || !context.topicId().equals(topicId)) {
            return notLeader(name);
        }
        if (expectedEpoch >= 0 && expectedEpoch != context.leaderEpoch()) {
            return Outcome.refused(
                    expectedEpoch < context.leaderEpoch()
                            ? ErrorCode.FENCED_LEADER_EPOCH
                            : ErrorCode.UNKNOWN_LEADER_EPOCH,
                    name + " is in leader epoch " + context.leaderEpoch() + ", not " + expectedEpoch + ".");
        }
        return role instanceof Leader leader ? Outcome.ok(leader) : notLeader(name);
    }

    /** Like {@link #leader}, but an in-sync follower will do. */
    Outcome<ReadableReplica> readable(UUID topicId, int expectedEpoch) {
        Outcome<Leader> leader = leader(topicId, expectedEpoch);
        return leader.error() == ErrorCode.NOT_LEADER_OR_FOLLOWER
                        && role instanceof Follower follower
                        && follower.mayServeConsumers()
                        && follower.log().topicId().equals(topicId)
                ? Outcome.ok(follower)
                : leader.map(found -> found);
    }

    Outcome<List<ActiveProducer>> producers(UUID topicId) {
        return log == null || isLogBusy || !log.topicId().equals(topicId)
                ? notHere(name)
                : Outcome.ok(log.activeProducers());
    }

    /** Null while it has no open log. */
    @Nullable
    ReplicaUsage usage() {
        if (log == null || isLogBusy) {
            return null;
        }
        if (role instanceof Leader leader) {
            PartitionTraffic traffic = leader.traffic();
            traffic.sample(shard.nowMs());
            return new ReplicaUsage(
                    name,
                    log.topicId(),
                    log.sizeInBytes(),
                    0,
                    traffic.writeRate(),
                    traffic.readRate(),
                    log.flags().isPinned());
        }
        long lag = role instanceof Follower follower ? follower.offsetLag() : 0;
        return new ReplicaUsage(
                name, log.topicId(), log.sizeInBytes(), lag, 0, 0, log.flags().isPinned());
    }

    UploadLag uploadLag() {
        return role instanceof Leader leader ? leader.uploadLag() : UploadLag.NONE;
    }

    /** Empty unless this replica leads. */
    List<FollowerLag> followerLags() {
        return role instanceof Leader leader ? leader.followerLags() : List.of();
    }

    /**
     * Runs the request once the I/O pool has finished with the log. If the queue is full, the request runs at once and
     * is refused.
     */
    void whenLogIsIdle(Runnable request) {
        if (isLogBusy && waiting.size() < MAX_WAITING_REQUESTS) {
            waiting.add(request);
        } else {
            request.run();
        }
    }

    /** Takes the next step towards what the cluster image asks for. Every change of the image or the log calls this. */
    void reconcile() {
        Topic topic = shard.image().topic(name.topic());
        Partition state = topic == null ? null : topic.partition(name.partition());
        boolean assigned = state != null && state.replicas().contains(shard.brokerId());
        if (topic == null || state == null || !assigned) {
            endRole();
            if (isFree() && mayBeOnDisk) {
                delete();
            } else if (isFree()) {
                shard.forget(name, this);
            }
            return;
        }
        if (health.checkOffline(topic.id(), isLogBusy ? null : log)) {
            stayOffline(state);
            return;
        }
        if (context != null
                && (!context.topicId().equals(topic.id()) || context.leaderEpoch() != state.leaderEpoch())) {
            endRole();
        }
        if (role != null) {
            reconfigure(topic, role);
            role.onImage(state);
            cleanUpIfRepaired(state);
        } else if (isFree() && log != null && log.topicId().equals(topic.id())) {
            if (mayHaveMissedTombstones(topic, state, log)) {
                delete();
            } else if (state.leader() == shard.brokerId() && LeaderTiering.isBehindStore(remoteLog(topic), log)) {
                restartAfter(remoteLog(topic), log);
            } else if (mustCloseLostTail(state, log)) {
                closeLostTail(state, log);
            } else {
                beginRole(topic, state, log);
            }
        } else if (isFree()) {
            open(topic);
        }
    }

    /**
     * Begins to move the log to a log directory, or cancels its move if it is there. Responds once that is on disk.
     *
     * @param pins whether an operator chose the directory
     */
    void moveTo(Path directory, boolean pins, Consumer<Outcome<Done>> reply) {
        PartitionLog own = idleLog();
        if (own == null || shard.isStopped()) {
            reply.accept(
                    health.isOffline()
                            ? offline()
                            : Outcome.refused(
                                    ErrorCode.REPLICA_NOT_AVAILABLE, "The log of " + name + " is not open yet."));
            return;
        }
        Outcome<Done> gate = FeatureGate.LOG_DIR_MOVES.check(shard.image().features());
        if (!gate.isOk() && !directory.equals(shard.store().directoryOf(name))) {
            reply.accept(gate);
            return;
        }
        IoTask request = () -> {
            shard.store().moves().moveTo(name, own, directory);
            own.flags().setPinned(pins);
        };
        tasks.inOrder(request, failed -> {
            driveMove(own);
            reply.accept(
                    failed.isEmpty()
                            ? Done.OK
                            : Outcome.refused(
                                    ErrorCode.KAFKA_STORAGE_ERROR,
                                    "Cannot move " + name + ": " + failed.get().getMessage() + "."));
        });
    }

    boolean isLogBusy() {
        return isLogBusy;
    }

    void truncate(long offset) {
        PartitionLog truncated = requireNonNull(log);
        runExclusively(() -> truncated.truncateTo(offset), () -> {});
    }

    void restartAt(LogOrigin origin) {
        PartitionLog restarted = requireNonNull(log);
        runExclusively(() -> restarted.restartAt(origin), () -> {});
    }

    ReplicaSettings settings() {
        return requireNonNull(settings, "A role begins with its settings");
    }

    /** Runs a task after the log's earlier ones, then the callback on the shard. The role may have changed by then. */
    void runInOrder(IoTask task, Consumer<Optional<IOException>> callback) {
        tasks.inOrder(task, failed -> {
            failed.ifPresent(this::onError);
            callback.accept(failed);
            if (role != null) {
                role.onPersisted();
            }
        });
    }

    void runConcurrently(IoTask task, Consumer<Optional<IOException>> callback) {
        tasks.concurrently(task, callback);
    }

    /**
     * Like {@link #runInOrder}, but a failure takes the log directory offline: after a failed fsync, the disk's
     * contents are unknown.
     */
    void persist(IoTask task, Runnable callback) {
        IoTask orFailDirectory = () -> {
            try {
                task.run();
            } catch (IOException e) {
                shard.store().failDirectoryOf(name, "flushing " + name + " failed: " + e.getMessage());
                throw e;
            }
        };
        runInOrder(orFailDirectory, failed -> {
            failed.ifPresent(cause -> reconcile());
            callback.run();
        });
    }

    /** Every error of the log comes here, besides being handled where it arose. */
    void onError(IOException error) {
        health.checkDirectory(error);
        CorruptLogException.damagedSegment(error).ifPresent(offset -> inspector.inspect(offset, false));
    }

    /** A repair reads only batches that it took to be intact, so an error means that the damage has grown. */
    void onRepairError(IOException error) {
        health.checkDirectory(error);
        CorruptLogException.damagedSegment(error).ifPresent(offset -> inspector.inspect(offset, true));
    }

    void reviewHealth() {
        if (log != null && !isLogBusy) {
            health.review(log, lastLeaderEpoch);
        }
    }

    boolean isExcludedFromIsr() {
        return health.isExcludedFromIsr(lastLeaderEpoch);
    }

    long sourceEndOffset() {
        return sourceEndOffset;
    }

    void setSourceEndOffset(long offset) {
        sourceEndOffset = offset;
    }

    boolean hasRepairDraft() {
        return hasRepairDraft;
    }

    void setHasRepairDraft(boolean has) {
        hasRepairDraft = has;
    }

    /** Null while it has no open log. */
    @Nullable
    PartitionLog idleLog() {
        return isLogBusy || health.isOffline() ? null : log;
    }

    /** Ends the role, and begins it again after a delay. A full disk may have room by then. */
    void backOff(IOException cause) {
        LOG.error("The log of {} failed; retrying in {} ms: {}", name, RETRY_DELAY_MS, cause.toString());
        endRole();
        failure = cause;
        onError(cause);
        shard.loop().schedule(RETRY_DELAY_MS, () -> {
            failure = null;
            reconcile();
        });
    }

    /** Completes when the last blocking task has. */
    CompletableFuture<Void> stop() {
        endRole();
        return tasks.whenDone();
    }

    private <T> Outcome<T> offline() {
        return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, "This broker's replica of " + name + " is offline.");
    }

    private void driveMove(PartitionLog own) {
        LogMove move = shard.store().moves().of(name);
        if (mover != null && !mover.drives(move)) {
            mover.cleanUp();
            mover = null;
        }
        if (mover == null && move != null) {
            mover = new ReplicaMover(shard, this, tasks, own, move);
            mover.awaitTurn();
        }
    }

    private boolean isFree() {
        return !isLogBusy && failure == null && !shard.isStopped();
    }

    /**
     * A log left from an earlier assignment can hold values whose tombstones the other replicas have since removed.
     * Removing a replica starts a leader epoch, so a log that has followed in this epoch is no such leftover. Any other
     * log of an added replica can be deleted, since no leader counts on it.
     */
    private boolean mayHaveMissedTombstones(Topic topic, Partition state, PartitionLog own) {
        return isAddingReplica(state)
                && state.leaderEpoch() != lastLeaderEpoch
                && own.endOffset() > 0
                && shard.settingsOf(topic).cleanup().compacts();
    }

    private void onDamageFound() {
        reviewHealth();
        if (role != null) {
            role.onPersisted();
        }
    }

    private RemoteLog remoteLog(Topic topic) {
        return shard.image().remote().log(new PartitionId(topic.id(), name.partition()));
    }

    private void restartAfter(RemoteLog remote, PartitionLog own) {
        LOG.warn(
                "{} deletes its log, which ends at offset {}, and goes on from offset {}: the store has committed records that it lacks",
                name,
                own.endOffset(),
                remote.stableEndOffset());
        restartAt(own.logStart().originAfter(remote.stableEndOffset(), LeaderTiering.lastEpochOf(remote)));
    }

    private boolean mustCloseLostTail(Partition state, PartitionLog own) {
        return state.leader() == shard.brokerId() && LostTail.exists(own, state.leaderEpoch());
    }

    private void closeLostTail(Partition state, PartitionLog own) {
        // A restore or a link copies the lost records again, to the same offsets.
        boolean isCopy = shard.image().remote().restore().isRestoring(own.topicId())
                || shard.image().links().isCopy(own.topicId());
        runExclusively(
                () -> {
                    if (isCopy) {
                        own.flags().setUsedOffset(0);
                    }
                    shard.integrity().onLostOffsets(LostTail.close(own, state.leaderEpoch()));
                },
                () -> {});
    }

    /**
     * Sets damaged segments aside and fetches them again, where the leader cannot repair them in place. Only while
     * {@link #isExcludedFromIsr}.
     */
    void refetchFromLeader() {
        PartitionLog damaged = requireNonNull(log);
        // The early segments of a compacted log can hold a transaction whose marker the leader has since removed.
        long offset = settings().cleanup().compacts()
                ? damaged.logStart().originOffset()
                : damaged.damage().firstOffset();
        LOG.warn("{} sets its segments aside from offset {} on, and copies them from its leader", name, offset);
        var deleteLaterSegments = new AtomicReference<IoTask>();
        runExclusively(
                () -> deleteLaterSegments.set(damaged.setAsideFrom(offset)),
                () -> health.onSetAside(requireNonNull(deleteLaterSegments.get())));
    }

    private void cleanUpIfRepaired(Partition state) {
        IoTask cleanUp = state.isr().contains(shard.brokerId()) ? health.takeCleanUp() : null;
        if (cleanUp != null) {
            runInOrder(cleanUp, failed -> {});
        }
        PartitionLog own = requireNonNull(log);
        if (own.flags().usedOffset() > 0
                && state.leader() != shard.brokerId()
                && state.isr().contains(shard.brokerId())) {
            // The lost tail has been fetched again, so as a leader this replica need not skip those offsets.
            tasks.inOrder(() -> own.flags().setUsedOffset(0), failed -> failed.ifPresent(this::onError));
        }
    }

    private void stayOffline(Partition state) {
        endRole();
        health.reportIn(state.leaderEpoch());
        PartitionLog abandoned = log;
        if (abandoned != null && !isLogBusy && !shard.isStopped()) {
            log = null;
            runExclusively(() -> abandoned.abandon("it is offline"), () -> {});
        }
    }

    private boolean isAddingReplica(Partition state) {
        int self = shard.brokerId();
        return state.hasLeader()
                && state.isAdding(self)
                && !state.lastKnownElr().contains(self);
    }

    private void beginRole(Topic topic, Partition state, PartitionLog own) {
        health.review(own, lastLeaderEpoch);
        if (lastLeaderEpoch != state.leaderEpoch()) {
            health.onNewEpoch(state);
        }
        lastLeaderEpoch = state.leaderEpoch();
        health.reportIn(lastLeaderEpoch);
        settings = shard.settingsOf(topic);
        cleanerLimits = shard.cleanerLimits();
        own.configure(settings.log());
        context = new EpochContext(
                shard,
                this,
                name,
                state.leaderEpoch(),
                own,
                new FlushScheduler(shard.loop(), own, settings, this::persist));
        if (isAddingReplica(state)) {
            context.flusher().flushOnceCaughtUp();
        }
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "{} enters leader epoch {} with leader {}, ISR {} and log end offset {}",
                    name,
                    state.leaderEpoch(),
                    state.leader(),
                    state.isr(),
                    own.endOffset());
        }
        if (state.leader() == shard.brokerId()) {
            role = new Leader(context, state);
        } else {
            role = state.hasLeader() ? new Follower(context, state.leader()) : new LeaderlessReplica(context);
        }
        role.onSettings();
        role.onImage(state);
        if (role instanceof Leader leader) {
            shard.onNewLeader(leader);
            leader.copy().abortCopiedTransactions();
        }
        // What a killed process left in the page cache is not on the disk yet.
        context.flusher().onAppended();
    }

    private void reconfigure(Topic topic, ReplicaRole current) {
        ReplicaSettings latest = shard.settingsOf(topic);
        CleanerLimits latestLimits = shard.cleanerLimits();
        if (context != null && !(latest.equals(settings) && latestLimits.equals(cleanerLimits))) {
            cleanerLimits = latestLimits;
            settings = latest;
            context.log().configure(latest.log());
            context.flusher().configure(latest);
            current.onSettings();
            // The confirmed offset may have moved with the flush settings.
            current.onPersisted();
        }
    }

    private void endRole() {
        if (role != null && context != null) {
            ReplicaRole ended = role;
            context.flusher().close();
            role = null;
            context = null;
            ended.end();
        }
    }

    private void open(Topic topic) {
        var store = shard.store();
        var logSettings = shard.settingsOf(topic).log();
        var opened = new AtomicReference<PartitionLog>();
        log = null;
        mayBeOnDisk = true;
        runExclusively(() -> opened.set(store.open(name, topic.id(), logSettings)), () -> {
            log = requireNonNull(opened.get());
            driveMove(log);
        });
    }

    private void delete() {
        log = null;
        health.forget();
        runExclusively(() -> shard.store().delete(name), () -> mayBeOnDisk = false);
    }

    private void runExclusively(IoTask job, Runnable onSuccess) {
        endRole();
        isLogBusy = true;
        tasks.inOrder(job, failed -> {
            isLogBusy = false;
            failed.ifPresentOrElse(this::backOff, onSuccess);
            reconcile();
            while (!isLogBusy && !waiting.isEmpty()) {
                waiting.remove().run();
            }
        });
    }
}
