package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.replication.isr.FollowerSession;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.Origin;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.replication.proto.RepairRequest;
import io.millrace.storage.LogOrigin;
import io.millrace.storage.LogStart;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The leader's view of one partition on one follower's stream: what it has sent, and what the follower has confirmed.
 */
final class FollowerProgress implements FollowerSession {
    private static final Logger LOG = LoggerFactory.getLogger(FollowerProgress.class);
    private static final long RETRY_DELAY_MS = 1000;

    private static final long THROTTLED_DELAY_MS = 50;

    private enum ReadState {
        READY,
        /** Waiting for pages to be loaded, for the throttle, or for a retry after a failure. */
        WAITING,
        WARMED
    }

    private final Shard shard;
    private final ReplicaSender sender;
    private final Follow follow;
    private final TopicPartition name;
    private @Nullable Leader leader;
    private @Nullable FollowerThrottle throttle;
    private long sentOffset;
    private long confirmedOffset;
    private long startOffset;
    private long cleanedOffset;
    private long purgedOffset;
    private boolean mustStartOver;
    /** Whether consumers wait at the follower for its high watermark. */
    private boolean hasReaders;

    private ReadState readState = ReadState.READY;

    FollowerProgress(Shard shard, ReplicaSender sender, Follow follow) {
        this.shard = shard;
        this.sender = sender;
        this.follow = follow;
        this.name = new TopicPartition(follow.getTopic(), follow.getPartition());
        this.sentOffset = follow.getEndOffset();
        this.confirmedOffset = follow.getConfirmedOffset();
        this.startOffset = follow.getLogStartOffset();
        this.cleanedOffset = follow.getCleanedOffset();
        this.purgedOffset = follow.getPurgedOffset();
    }

    long handle() {
        return follow.getHandle();
    }

    TopicPartition name() {
        return name;
    }

    @Override
    public int followerId() {
        return sender.hello().getFollowerId();
    }

    @Override
    public long followerBrokerEpoch() {
        return sender.hello().getFollowerBrokerEpoch();
    }

    @Override
    public long confirmedOffset() {
        return confirmedOffset;
    }

    long startOffset() {
        return startOffset;
    }

    long cleanedOffset() {
        return cleanedOffset;
    }

    long purgedOffset() {
        return purgedOffset;
    }

    @Override
    public boolean hasLeadersStart() {
        return leader != null
                && startOffset >= leader.wantedStartOffset()
                && (!sender.hello().getRepairs()
                        || purgedOffset >= leader.partitionLog().flags().purgedOffset());
    }

    /** Sends a repair request. Returns false if the follower's release does not support repairs. */
    boolean ask(RepairRequest request) {
        if (sender.hello().getRepairs()) {
            sender.sendRepair(Repair.newBuilder().setHandle(handle()).setRequest(request));
        }
        return sender.hello().getRepairs();
    }

    void onRepair(Repair message) {
        if (leader != null) {
            leader.repairer()
                    .onMessage(
                            followerId(),
                            message,
                            reply -> sender.sendRepair(
                                    Repair.newBuilder().setHandle(handle()).setReply(reply)));
        }
    }

    boolean isFor(Leader candidate) {
        return candidate.leaderEpoch() == follow.getLeaderEpoch()
                && candidate.partitionLog().topicId().equals(MetadataProtos.uuid(follow.getTopicId()));
    }

    /**
     * Starts sending if the follower's log is a prefix of the leader's. Otherwise returns where the logs diverge
     * (KIP-101).
     */
    @Nullable
    Divergence attach(Leader newLeader) {
        EpochEnd shared = newLeader.partitionLog().endOfEpoch(follow.getLastEpoch());
        // An empty log that began at an origin without a snapshot has no epoch to compare.
        boolean isBlank = follow.getLastEpoch() < 0
                && follow.getEndOffset() <= newLeader.partitionLog().logStart().originOffset();
        if (!isBlank && (shared.epoch() != follow.getLastEpoch() || shared.endOffset() < follow.getEndOffset())) {
            return Divergence.newBuilder()
                    .setEpoch(shared.epoch())
                    .setEndOffset(shared.endOffset())
                    .build();
        }
        leader = newLeader;
        mustStartOver = newLeader.mayHaveMissedPurge(followerId(), follow.getEndOffset());
        throttle = new FollowerThrottle(shard.throttle(), name, followerId(), newLeader.traffic());
        onAppended();
        announce();
        newLeader.attach(this);
        return null;
    }

    void detach() {
        if (leader != null) {
            leader.detach(this);
            leader = null;
        }
    }

    /** Ends this session, because the leader epoch is over or the follower has opened a newer session. */
    void drop() {
        sender.drop(handle());
    }

    void confirm(Progress progress) {
        confirmedOffset = Math.min(progress.getConfirmedOffset(), sentOffset);
        startOffset = progress.getLogStartOffset();
        cleanedOffset = progress.getCleanedOffset();
        purgedOffset = progress.getPurgedOffset();
        hasReaders = progress.getHasReaders();
        if (leader != null) {
            leader.onConfirmed(this);
        }
    }

    void onAppended() {
        if (isBehind() && readState != ReadState.WAITING) {
            sender.onBatches(this);
        }
    }

    void onHighWatermark() {
        sender.onWatermark(this, hasReaders);
    }

    /** The follower has just attached, or the leader's log start offset or cleaning has moved, which requests may wait for. */
    void announce() {
        sender.onWatermark(this, true);
    }

    boolean isBehind() {
        return leader != null && sentOffset < leader.partitionLog().endOffset();
    }

    Push.Builder push() {
        Leader current = requireNonNull(leader);
        return Push.newBuilder()
                .setHandle(handle())
                .setHighWatermark(current.highWatermark())
                .setLogStartOffset(current.wantedStartOffset())
                .setCleanedOffset(current.partitionLog().compactor().cleanedOffset())
                .setPurgeOffset(current.purgeOffset())
                .setPurgedOffset(current.wantedPurgedOffset())
                .setRepairs(true);
    }

    /**
     * The next batches. After an empty result, this object calls {@link ReplicaSender#onBatches} when it can read
     * again.
     */
    Lease read(int maxBytes) {
        // Writes wait for a follower in the ISR, so such a follower is never throttled.
        if (throttle == null || requireNonNull(leader).waitsFor(followerId())) {
            return readAtOnce(maxBytes);
        }
        int allowed = throttle.allow(maxBytes, shard.image(), shard.nowMs());
        if (allowed == 0) {
            readState = ReadState.WAITING;
            shard.loop().schedule(THROTTLED_DELAY_MS, () -> resume(ReadState.READY));
            return Lease.EMPTY;
        }
        Lease lease = readAtOnce(allowed);
        throttle.onSent(lease.sizeInBytes(), shard.nowMs());
        return lease;
    }

    private Lease readAtOnce(int maxBytes) {
        PartitionLog log = requireNonNull(leader).partitionLog();
        long originOffset = log.logStart().originOffset();
        long firstNeeded = sentOffset == 0 || sentOffset < originOffset ? leader.originForNewFollower() : originOffset;
        if (mustStartOver || sentOffset < firstNeeded) {
            sendOrigin(log, firstNeeded);
            return Lease.EMPTY;
        }
        try {
            IoTask warmUp = readState == ReadState.WARMED ? null : log.warmUp(sentOffset, maxBytes);
            if (warmUp != null) {
                readState = ReadState.WAITING;
                shard.offload(name, IoKind.READ, warmUp, failure -> resume(ReadState.WARMED));
                return Lease.EMPTY;
            }
            readState = ReadState.READY;
            Lease lease = log.read(sentOffset, log.endOffset(), maxBytes, true);
            sentOffset = Math.max(sentOffset, lease.nextOffset());
            return lease;
        } catch (IOException e) {
            retryLater(e);
            return Lease.EMPTY;
        }
    }

    private void sendOrigin(PartitionLog log, long wantedOffset) {
        long offset = log.logStart().originOffset();
        LogStart.OriginRead read = log.logStart().prepareOrigin(wantedOffset);
        var origin = Origin.newBuilder();
        readState = ReadState.WAITING;
        shard.offload(
                name,
                IoKind.READ,
                () -> {
                    LogOrigin found = read.run();
                    origin.setOffset(found.offset()).setSnapshot(ByteString.copyFrom(found.snapshot()));
                },
                failure -> {
                    if (leader == null || offset != log.logStart().originOffset()) {
                        resume(ReadState.READY);
                    } else if (failure.isPresent()) {
                        retryLater(failure.get());
                    } else if (!mustStartOver && origin.getOffset() <= sentOffset) {
                        // Damage hides the state at the wanted offset, until it is repaired.
                        shard.loop().schedule(RETRY_DELAY_MS, () -> resume(ReadState.READY));
                    } else {
                        sender.dropWithInstruction(this, Push.newBuilder().setOrigin(origin));
                    }
                });
    }

    private void retryLater(IOException cause) {
        LOG.error("Offset {} of {} cannot be read for broker {}: {}", sentOffset, name, followerId(), cause.toString());
        requireNonNull(leader).onError(cause);
        readState = ReadState.WAITING;
        shard.loop().schedule(RETRY_DELAY_MS, () -> resume(ReadState.READY));
    }

    private void resume(ReadState next) {
        readState = next;
        onAppended();
    }
}
