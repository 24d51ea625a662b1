package io.millrace.core.link.copy;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.core.produce.RejectedSequences;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Appended;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Passes one partition's writes to the source, one at a time and in order, or holds them during a promotion. It exists
 * while it has any. Use it only on the partition's shard.
 *
 * <p>The source's answer is not enough to acknowledge a write: this broker may have been deposed, and its successor may have
 * drained the source before the write arrived there. So a write also waits until its copy has committed here, or until the
 * quorum has confirmed that this broker still leads a partition that is not promoted.
 */
final class ForwardedWrites {
    private static final long RETRY_MS = 50;

    /** A copy that keeps up commits sooner, which spares the quorum a write. */
    private static final long COMMIT_WAIT_MS = 200;

    private static final class Entry {
        final Write write;
        final long deadlineMs;
        boolean mayBeAtSource;

        @Nullable
        Appended result;

        long answeredMs;

        Entry(Write write, long deadlineMs) {
            this.write = write;
            this.deadlineMs = deadlineMs;
        }

        /** Whether the log would tell a second copy of the batch from the first. */
        boolean mayBeRepeated() {
            return !mayBeAtSource || write.batch().baseSequence() >= 0;
        }

        void reply(Outcome<Appended> outcome) {
            boolean claimsNoEffect = ErrorKind.of(outcome.error()) == ErrorKind.UNAVAILABLE;
            write.reply()
                    .accept(
                            mayBeAtSource && claimsNoEffect
                                    ? Outcome.refused(ErrorCode.LEADERSHIP_LOST, outcome.message())
                                    : outcome);
        }
    }

    private final ShardLinks owner;
    private final LinkContext context;
    private final Shard shard;
    private final TopicPartition name;
    private final PartitionId id;
    private final RejectedSequences rejected;
    private final DeadlineTimer timer;
    private final CoalescedTask stepTask;
    private final Runnable onCommit;
    private final Deque<Entry> waiting = new ArrayDeque<>();
    private final Deque<Entry> unconfirmed = new ArrayDeque<>();

    private @Nullable Entry sent;
    private @Nullable Leader watched;
    private String delay = "";
    private long notBeforeMs = Long.MIN_VALUE;
    private boolean isConfirming;

    ForwardedWrites(
            ShardLinks owner,
            LinkContext context,
            Shard shard,
            TopicPartition name,
            PartitionId id,
            RejectedSequences rejected) {
        this.rejected = rejected;
        this.owner = owner;
        this.context = context;
        this.shard = shard;
        this.name = name;
        this.id = id;
        this.timer = new DeadlineTimer(shard.loop(), this::step);
        this.stepTask = new CoalescedTask(shard.loop(), this::step);
        this.onCommit = () -> {
            watched = null;
            stepTask.request();
        };
    }

    void add(Write write) {
        waiting.add(new Entry(write, nowMs() + write.timeoutMs()));
        wake();
    }

    void wake() {
        stepTask.request();
    }

    /** Whether no write is on its way to the source, or waits for its copy. */
    boolean isSettled() {
        return sent == null && unconfirmed.isEmpty();
    }

    private void step() {
        LinkedTopic linked = shard.image().links().topic(id.topicId());
        if (linked == null
                || linked.state() == LinkedTopic.State.PROMOTED
                || !leadsIn(shard.image())
                || owner.isClosed()) {
            handOver();
        } else {
            PartitionCopy copy = owner.copyOf(id);
            Outcome<Leader> leader = shard.leader(name, id.topicId(), -1);
            if (copy != null && leader.isOk()) {
                confirm(copy, leader.value());
                while (!linked.holdsWrites() && sent == null && !waiting.isEmpty() && nowMs() >= notBeforeMs) {
                    send(copy, leader.value());
                }
            }
            expire(
                    unconfirmed,
                    "The source has the write, but this broker cannot confirm that it still leads " + name + ".");
            expire(
                    waiting,
                    linked.holdsWrites()
                            ? "Writes to " + name + " are held for a promotion."
                            : "The write cannot be passed to the link's source. " + delay);
        }
        if (waiting.isEmpty() && isSettled()) {
            timer.close();
            unwatch();
            owner.forget(id, this);
        } else {
            timer.checkWithin(RETRY_MS);
        }
    }

    private void send(PartitionCopy copy, Leader leader) {
        Outcome<SourcePartition> route = copy.route();
        // One broker of the source may be behind, and know nothing of the topic yet.
        boolean mayPass = route.error() == ErrorCode.LEADER_NOT_AVAILABLE
                || route.error() == ErrorCode.REQUEST_TIMED_OUT
                || copy.problem().isEmpty();
        if (!route.isOk() && mayPass) {
            backOff(copy, route);
            return;
        }
        Entry entry = waiting.remove();
        RecordBatch batch = entry.write.batch();
        if (!route.isOk()) {
            entry.reply(route.refusal());
        } else if (wouldSkipBatch(batch, leader)) {
            entry.reply(Outcome.refused(
                    ErrorCode.NOT_LEADER_OR_FOLLOWER, "The batch before this one was refused; send both again."));
        } else {
            // A copy, since the write may be answered, and its memory freed, before the request has left.
            var forwarded = RecordBatch.at(
                    ByteBuffer.allocate(batch.sizeInBytes()).put(batch.bytes()).flip(), 0);
            forwarded.clearAppendTime();
            boolean wasAtSource = entry.mayBeAtSource;
            entry.mayBeAtSource = true;
            sent = entry;
            copy.directWrites().onForwarding();
            context.follow(copy.link().client().produce(route.value(), forwarded), outcome -> {
                copy.directWrites().onForwarded(outcome, forwarded.recordCount(), nowMs());
                if (entry.equals(sent)) {
                    sent = null;
                    entry.mayBeAtSource = wasAtSource
                            || outcome.isOk()
                            || ErrorKind.isUncertain(outcome.error())
                            || outcome.error() == ErrorCode.NOT_LEADER_OR_FOLLOWER;
                    onResponse(copy, entry, outcome);
                    step();
                }
            });
        }
    }

    /** The source takes any sequence from a producer that it does not know, and then never the ones before it. */
    private boolean wouldSkipBatch(RecordBatch batch, Leader leader) {
        return batch.baseSequence() > 0
                && leader.log().activeProducer(batch.producerId()) == null
                && rejected.followsRejected(name.topic(), id.topicId(), name.partition(), batch);
    }

    private void onResponse(PartitionCopy copy, Entry entry, Outcome<Appended> outcome) {
        ErrorCode error = outcome.error();
        if (outcome.isOk()) {

            rejected.forget(name.topic(), id.topicId(), name.partition(), entry.write.batch());
            copy.link().meter().onForwarded(entry.write.batch().sizeInBytes());
            entry.result = outcome.value();
            entry.answeredMs = nowMs();
            unconfirmed.add(entry);
        } else if (ErrorKind.of(error) != ErrorKind.UNAVAILABLE
                && !ErrorKind.isUncertain(error)
                && ErrorKind.of(error) != ErrorKind.NOT_FOUND) {
            entry.reply(outcome);
        } else {
            backOff(copy, outcome);
            if (entry.mayBeRepeated()) {
                waiting.addFirst(entry);
            } else {
                entry.reply(Outcome.refused(ErrorCode.LEADERSHIP_LOST, outcome.message()));
            }
        }
    }

    private void backOff(PartitionCopy copy, Outcome<?> cause) {
        delay = cause.message();
        notBeforeMs = nowMs() + RETRY_MS;
        copy.link().routes().refresh();
    }

    private void confirm(PartitionCopy copy, Leader leader) {
        acknowledge(entry ->
                requireNonNull(entry.result).baseOffset() + entry.write.batch().recordCount()
                        <= leader.highWatermark());
        if (unconfirmed.isEmpty()) {
            return;
        }
        if (!leader.equals(watched)) {
            watched = leader;
            leader.watch(onCommit);
        }
        boolean keepsUp =
                copy.lagMs() < COMMIT_WAIT_MS && !copy.link().settings().isPaused();
        if (!isConfirming && (!keepsUp || nowMs() - unconfirmed.element().answeredMs >= COMMIT_WAIT_MS)) {
            Set<Entry> answered = Set.copyOf(unconfirmed);
            isConfirming = true;
            context.follow(owner.provenImage(), proven -> {
                isConfirming = false;
                if (proven.isOk() && proven.value().links().isCopy(id.topicId()) && leadsIn(proven.value())) {
                    acknowledge(answered::contains);
                    step();
                }
            });
        }
    }

    private void acknowledge(Predicate<Entry> isSafe) {
        while (!unconfirmed.isEmpty() && isSafe.test(unconfirmed.element())) {
            Entry entry = unconfirmed.remove();
            entry.reply(Outcome.ok(requireNonNull(entry.result)));
        }
    }

    private void expire(Deque<Entry> entries, String reason) {
        while (!entries.isEmpty() && entries.element().deadlineMs < nowMs()) {
            entries.remove().reply(Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, reason));
        }
    }

    /** Gives the writes to the leader here, in their order. It answers one that has been copied as a duplicate. */
    private void handOver() {
        var entries = new ArrayList<>(unconfirmed);
        if (sent != null) {
            entries.add(sent);
        }
        entries.addAll(waiting);
        unconfirmed.clear();
        waiting.clear();
        sent = null;
        for (Entry entry : entries) {
            Write write = entry.write;
            shard.withLeader(name, id.topicId(), -1, leader -> {
                if (leader.isOk() && entry.mayBeRepeated()) {
                    leader.value()
                            .append(new Write(
                                    write.batch(),
                                    write.acks(),
                                    write.timeoutMs(),
                                    write.acceptsUnknownProducer(),
                                    entry::reply));
                } else {
                    entry.reply(
                            leader.isOk()
                                    ? Outcome.refused(
                                            ErrorCode.LEADERSHIP_LOST,
                                            name + " was promoted while the write was at the source.")
                                    : leader.refusal());
                }
            });
        }
    }

    private void unwatch() {
        if (watched != null) {
            watched.unwatch(onCommit);
            watched = null;
        }
    }

    private boolean leadsIn(ClusterImage image) {
        Partition partition = image.partition(id);
        return partition != null && partition.leader() == context.metadata().nodeId();
    }

    private long nowMs() {
        return shard.loop().nowMs();
    }
}
