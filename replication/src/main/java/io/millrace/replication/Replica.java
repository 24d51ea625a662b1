package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.ActiveProducer;
import io.millrace.storage.CorruptLogException;
import io.millrace.storage.IoTask;
import io.millrace.storage.LogOrigin;
import io.millrace.storage.LostTail;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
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

/** One partition folder on this broker. It creates and deletes the log, and gives it the role that the image asks for. */
final class Replica {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final long RETRY_DELAY_MS = 1000;
    private static final int MAX_WAITING_REQUESTS = 1000;

    private final Shard shard;
    private final TopicPartition name;
    private final Queue<Runnable> waiting = new ArrayDeque<>(1);
    private final LogJobs jobs;
    private final ReplicaHealth health;
    private final Inspector inspector;
    private boolean mayBeOnDisk = true;
    private int lastLeaderEpoch = -1;

    private boolean hasRepairDraft;
    private @Nullable PartitionLog log;
    private @Nullable Term term;
    private @Nullable Role role;
    private @Nullable ReplicaSettings settings;
    private @Nullable CleanerLimits cleanerLimits;
    /** The log is being opened, truncated or deleted on the I/O pool. */
    private boolean lent;
    /** Set while the replica rests after a failure of its disk. */
    private @Nullable IOException failure;

    Replica(Shard shard, TopicPartition name) {
        this.shard = shard;
        this.name = name;
        this.jobs = new LogJobs(shard);
        this.health = new ReplicaHealth(shard, name);
        this.inspector = new Inspector(shard, this, health, this::onDamageFound);
    }

    static <T> Outcome<T> notLeader(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker does not lead " + name + ".");
    }

    static <T> Outcome<T> notHere(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker has no open replica of " + name + ".");
    }

    Outcome<Leader> leader(UUID topicId, int expectedEpoch) {
        if (health.isOffline()) {
            return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, "This broker's replica of " + name + " is offline.");
        }
        if (failure != null) {
            return Outcome.refused(
                    ErrorCode.KAFKA_STORAGE_ERROR, "The log of " + name + " failed: " + failure.getMessage());
        }
        if (term == null || !term.topicId().equals(topicId)) {
            return notLeader(name);
        }
        if (expectedEpoch >= 0 && expectedEpoch != term.leaderEpoch()) {
            return Outcome.refused(
                    expectedEpoch < term.leaderEpoch() ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH,
                    name + " is in leader epoch " + term.leaderEpoch() + ", not " + expectedEpoch + ".");
        }
        return role instanceof Leader leader ? Outcome.ok(leader) : notLeader(name);
    }

    Outcome<List<ActiveProducer>> producers(UUID topicId) {
        return log == null || lent || !log.topicId().equals(topicId)
                ? notHere(name)
                : Outcome.ok(log.activeProducers());
    }

    /** Null while it has no open log. */
    @Nullable
    ReplicaUsage usage() {
        if (log == null || lent) {
            return null;
        }
        if (role instanceof Leader leader) {
            Traffic traffic = leader.traffic();
            traffic.sample(shard.loop().nowMs());
            return new ReplicaUsage(name, log.topicId(), log.sizeInBytes(), 0, traffic.writeRate(), traffic.readRate());
        }
        long lag = role instanceof Follower follower ? follower.offsetLag() : 0;
        return new ReplicaUsage(name, log.topicId(), log.sizeInBytes(), lag, 0, 0);
    }

    /** Runs the request once the log is back. One that finds the queue full runs at once, and is refused. */
    void whenSettled(Runnable request) {
        if (lent && waiting.size() < MAX_WAITING_REQUESTS) {
            waiting.add(request);
        } else {
            request.run();
        }
    }

    /** Takes the next step towards what the image asks. Whatever changes, the image or the log, calls this. */
    void reconcile() {
        Topic topic = shard.image().topic(name.topic());
        Partition state = topic == null ? null : topic.partition(name.partition());
        boolean assigned =
                state != null && state.replicas().contains(shard.context().brokerId());
        if (topic == null || state == null || !assigned) {
            endRole();
            if (isFree() && mayBeOnDisk) {
                delete();
            } else if (isFree()) {
                shard.forget(name, this);
            }
            return;
        }
        if (health.checkOffline(topic.id(), lent ? null : log)) {
            stayOffline(state);
            return;
        }
        if (term != null && (!term.topicId().equals(topic.id()) || term.leaderEpoch() != state.leaderEpoch())) {
            endRole();
        }
        if (role != null) {
            reconfigure(topic, role);
            role.onImage(state);
            cleanUpIfRepaired(state);
        } else if (isFree() && log != null && log.topicId().equals(topic.id())) {
            if (mayHaveMissedTombstones(topic, state, log)) {
                delete();
            } else if (mustCloseLostTail(state, log)) {
                closeLostTail(state, log);
            } else {
                beginRole(topic, state, log);
            }
        } else if (isFree()) {
            open(topic);
        }
    }

    void truncate(long offset) {
        PartitionLog truncated = requireNonNull(log);
        lend(() -> truncated.truncateTo(offset), () -> {});
    }

    void restartAt(LogOrigin origin) {
        PartitionLog outrun = requireNonNull(log);
        lend(() -> outrun.restartAt(origin), () -> {});
    }

    ReplicaSettings settings() {
        return requireNonNull(settings, "A role begins with its settings");
    }

    /** Runs a task after the log's earlier ones, then the sequel here. The role may have changed by then. */
    void runInOrder(IoTask task, Consumer<Optional<IOException>> sequel) {
        jobs.inOrder(task, failed -> {
            failed.ifPresent(this::onError);
            sequel.accept(failed);
            if (role != null) {
                role.onPersisted();
            }
        });
    }

    void runAside(IoTask task, Consumer<Optional<IOException>> sequel) {
        jobs.aside(task, sequel);
    }

    /** Runs in order a task that must not fail: after a failed fsync nobody knows what the disk holds. */
    void persist(IoTask task, Runnable sequel) {
        IoTask orCondemn = () -> {
            try {
                task.run();
            } catch (IOException e) {
                shard.context().store().condemn(name, "flushing " + name + " failed: " + e.getMessage());
                throw e;
            }
        };
        runInOrder(orCondemn, failed -> {
            failed.ifPresent(cause -> reconcile());
            sequel.run();
        });
    }

    /** Every error of the log comes here, besides being handled where it arose. */
    void onError(IOException error) {
        health.examine(error);
        CorruptLogException.damagedSegment(error).ifPresent(offset -> inspector.inspect(offset, false));
    }

    /** A repair reads only what it took to be sound, so the damage has grown if it meets any. */
    void onRepairError(IOException error) {
        health.examine(error);
        CorruptLogException.damagedSegment(error).ifPresent(offset -> inspector.inspect(offset, true));
    }

    void reviewHealth() {
        if (log != null && !lent) {
            health.review(log, lastLeaderEpoch);
        }
    }

    boolean isHeldBack() {
        return health.isHeldBack(lastLeaderEpoch);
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
        return lent || health.isOffline() ? null : log;
    }

    /** Leaves the log alone for a moment, then starts over. A full disk may have room by then. */
    void rest(IOException cause) {
        LOG.error("The log of {} failed, and is tried again in {} ms: {}", name, RETRY_DELAY_MS, cause.toString());
        endRole();
        failure = cause;
        onError(cause);
        shard.loop().schedule(RETRY_DELAY_MS, () -> {
            failure = null;
            reconcile();
        });
    }

    /** Completes when the last blocking job has. */
    CompletableFuture<Void> stop() {
        endRole();
        return jobs.whenDone();
    }

    private boolean isFree() {
        return !lent && failure == null && !shard.isStopped();
    }

    /**
     * A log from an earlier time as a replica can hold values whose tombstones the others have since dropped. Being
     * taken away starts a leader epoch, so a log that has followed in this one is no leftover; and one that has not can
     * go, since no leader counts on it.
     */
    private boolean mayHaveMissedTombstones(Topic topic, Partition state, PartitionLog own) {
        return isBeingFilled(state)
                && state.leaderEpoch() != lastLeaderEpoch
                && own.endOffset() > 0
                && shard.context().settings().apply(topic).cleanup().compacts();
    }

    private void onDamageFound() {
        reviewHealth();
        if (role != null) {
            role.onPersisted();
        }
    }

    private boolean mustCloseLostTail(Partition state, PartitionLog own) {
        return state.leader() == shard.context().brokerId() && LostTail.exists(own, state.leaderEpoch());
    }

    private void closeLostTail(Partition state, PartitionLog own) {
        lend(() -> shard.integrity().onLostOffsets(LostTail.close(own, state.leaderEpoch())), () -> {});
    }

    /** For damage that its leader cannot repair in place. Only while it {@link #isHeldBack}. */
    void copyAnew() {
        PartitionLog damaged = requireNonNull(log);
        // The front of a compacted log can hold a transaction whose marker the leader has since dropped.
        long offset = settings().cleanup().compacts()
                ? damaged.front().originOffset()
                : damaged.damage().firstOffset();
        LOG.warn("{} sets its segments aside from offset {} on, and copies them from its leader", name, offset);
        var discardSpares = new AtomicReference<IoTask>();
        lend(
                () -> discardSpares.set(damaged.setAsideFrom(offset)),
                () -> health.onSetAside(requireNonNull(discardSpares.get())));
    }

    private void cleanUpIfRepaired(Partition state) {
        IoTask cleanUp = state.isr().contains(shard.context().brokerId()) ? health.takeCleanUp() : null;
        if (cleanUp != null) {
            runInOrder(cleanUp, failed -> {});
        }
        PartitionLog own = requireNonNull(log);
        if (own.flags().usedOffset() > 0 && state.isr().contains(shard.context().brokerId())) {
            // Its leader has refilled the lost tail. Going on from the old end would leave a needless gap.
            jobs.inOrder(() -> own.flags().setUsedOffset(0), failed -> failed.ifPresent(this::onError));
        }
    }

    private void stayOffline(Partition state) {
        endRole();
        health.reportIn(state.leaderEpoch());
        PartitionLog abandoned = log;
        if (abandoned != null && !lent && !shard.isStopped()) {
            log = null;
            lend(() -> abandoned.abandon("it is offline"), () -> {});
        }
    }

    private boolean isBeingFilled(Partition state) {
        int self = shard.context().brokerId();
        return state.hasLeader()
                && state.isNewcomer(self)
                && !state.lastMembers().contains(self);
    }

    private void beginRole(Topic topic, Partition state, PartitionLog own) {
        health.review(own, lastLeaderEpoch);
        if (lastLeaderEpoch != state.leaderEpoch()) {
            health.onNewEpoch(state);
        }
        lastLeaderEpoch = state.leaderEpoch();
        health.reportIn(lastLeaderEpoch);
        settings = shard.context().settings().apply(topic);
        cleanerLimits = shard.context().cleanerLimits().get();
        own.configure(settings.log());
        term = new Term(shard, this, name, state.leaderEpoch(), own, new Flusher(shard, own, settings, this::persist));
        if (isBeingFilled(state)) {
            term.flusher().settleOnceCaughtUp();
        }
        if (state.leader() == shard.context().brokerId()) {
            role = new Leader(term, state);
        } else {
            role = state.hasLeader() ? new Follower(term, state.leader()) : new Candidate(term);
        }
        role.onSettings();
        role.onImage(state);
        if (role instanceof Leader leader) {
            shard.onNewLeader(leader);
        }
        // What a killed process left in the page cache is not on the disk yet.
        term.flusher().onAppended();
    }

    private void reconfigure(Topic topic, Role current) {
        ReplicaSettings latest = shard.context().settings().apply(topic);
        CleanerLimits latestLimits = shard.context().cleanerLimits().get();
        if (term != null && !(latest.equals(settings) && latestLimits.equals(cleanerLimits))) {
            cleanerLimits = latestLimits;
            settings = latest;
            term.log().configure(latest.log());
            term.flusher().configure(latest);
            current.onSettings();
            // What this replica vouches for may have moved with the flush settings.
            current.onPersisted();
        }
    }

    private void endRole() {
        if (role != null && term != null) {
            Role ended = role;
            term.flusher().close();
            role = null;
            term = null;
            ended.end();
        }
    }

    private void open(Topic topic) {
        var store = shard.context().store();
        var logSettings = shard.context().settings().apply(topic).log();
        var opened = new AtomicReference<PartitionLog>();
        log = null;
        mayBeOnDisk = true;
        lend(() -> opened.set(store.open(name, topic.id(), logSettings)), () -> log = opened.get());
    }

    private void delete() {
        log = null;
        health.forget();
        lend(() -> shard.context().store().delete(name), () -> mayBeOnDisk = false);
    }

    private void lend(IoTask job, Runnable onSuccess) {
        endRole();
        lent = true;
        jobs.inOrder(job, failed -> {
            lent = false;
            failed.ifPresentOrElse(this::rest, onSuccess);
            reconcile();
            while (!lent && !waiting.isEmpty()) {
                waiting.remove().run();
            }
        });
    }
}
