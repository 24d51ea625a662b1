package io.millrace.replication;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Protos;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.Origin;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.LogOrigin;
import io.millrace.storage.PartitionLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies a partition from its leader, and confirms what it has. */
final class Follower implements Role {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);

    private final Term term;
    private final Replica replica;
    private final PartitionLog log;
    private final StandingFetch fetch;
    private final long handle;
    private final StartMover start;
    private final CompactionRunner compaction;
    private long leaderCleanedOffset;
    private long purgeOffset;
    private long leaderHighWatermark;

    Follower(Term term, int leaderId) {
        this.term = term;
        this.replica = term.replica();
        this.log = term.log();
        this.fetch =
                term.shard().fetches().to(leaderId, term.name(), term.shard().image());
        this.start = new StartMover(term);
        this.compaction =
                new CompactionRunner(term, () -> new CompactionGoals(term.policy(), leaderCleanedOffset, purgeOffset));
        this.handle = fetch.add(this);
    }

    Follow describe() {
        return Follow.newBuilder()
                .setHandle(handle)
                .setTopic(term.name().topic())
                .setTopicId(Protos.of(term.topicId()))
                .setPartition(term.name().partition())
                .setLeaderEpoch(term.leaderEpoch())
                .setEndOffset(log.endOffset())
                .setLastEpoch(log.lastEpoch())
                .setLogStartOffset(log.startOffset())
                .setCleanedOffset(log.compactor().cleanedOffset())
                .setConfirmedOffset(term.flusher().confirmedOffset())
                .build();
    }

    Progress progress() {
        return Progress.newBuilder()
                .setHandle(handle)
                .setLogStartOffset(log.startOffset())
                .setCleanedOffset(log.compactor().cleanedOffset())
                .setConfirmedOffset(term.flusher().confirmedOffset())
                .build();
    }

    long offsetLag() {
        return Math.max(0, leaderHighWatermark - log.endOffset());
    }

    void onPush(Push push) {
        if (push.hasDivergence()) {
            truncate(push.getDivergence());
            return;
        }
        if (push.hasOrigin()) {
            restartAt(push.getOrigin());
            return;
        }
        // First, since it frees a disk that is too full for the batches.
        followWatermarks(push);
        if (!push.getBatches().isEmpty()) {
            try {
                log.appendAsFollower(push.getBatches().asReadOnlyByteBuffer());
            } catch (IOException e) {
                replica.rest(e);
                return;
            }
            term.flusher().onAppended();
            fetch.report(this);
            followWatermarks(push);
        }
    }

    @Override
    public void onImage(Partition state) {}

    @Override
    public void onSettings() {
        compaction.configure();
    }

    @Override
    public void onPersisted() {
        start.review();
        compaction.review();
        fetch.report(this);
    }

    @Override
    public void end() {
        start.close();
        compaction.close();
        fetch.remove(handle);
    }

    private void followWatermarks(Push push) {
        log.setHighWatermark(Math.max(log.highWatermark(), Math.min(push.getHighWatermark(), log.endOffset())));
        leaderHighWatermark = push.getHighWatermark();
        if (offsetLag() == 0) {
            term.flusher().onCaughtUp();
        }
        leaderCleanedOffset = push.getCleanedOffset();
        purgeOffset = push.getPurgeOffset();
        start.aimAt(push.getLogStartOffset());
        compaction.review();
    }

    private void restartAt(Origin origin) {
        LOG.info(
                "{} ends at offset {}, and starts over where its leader's log begins, at {}",
                term.name(),
                log.endOffset(),
                origin.getOffset());
        replica.restartAt(new LogOrigin(
                origin.getOffset(), ByteBuffer.wrap(origin.getSnapshot().toByteArray())));
    }

    /** This log may never have seen the leader's epoch, so it follows anew afterwards and may be told to cut more. */
    private void truncate(Divergence divergence) {
        long offset = Math.min(
                divergence.getEndOffset(), log.endOfEpoch(divergence.getEpoch()).endOffset());
        if (offset < log.highWatermark()) {
            LOG.warn("{} drops committed records from offset {} on, which its new leader lacks", term.name(), offset);
        } else {
            LOG.info("{} drops uncommitted records from offset {} to {}", term.name(), offset, log.endOffset());
        }
        replica.truncate(offset);
    }
}
