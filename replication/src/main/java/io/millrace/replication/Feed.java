package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.Protos;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.Origin;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.replication.proto.RepairRequest;
import io.millrace.storage.EpochEnd;
import io.millrace.storage.IoTask;
import io.millrace.storage.Lease;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition on a follower's stream, as its leader sees it. */
final class Feed {
    private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
    private static final long RETRY_DELAY_MS = 1000;

    private static final long THROTTLED_DELAY_MS = 50;

    private enum Reading {
        READY,
        /** For pages to be loaded, for the throttle, or for the next try after a failure. */
        WAITING,
        WARMED
    }

    private final Shard shard;
    private final FollowerStream stream;
    private final Follow follow;
    private final TopicPartition name;
    private @Nullable Leader leader;
    private @Nullable Brake brake;
    private long sentOffset;
    private long confirmedOffset;
    private long startOffset;
    private long cleanedOffset;
    private long purgedOffset;
    private boolean mustStartOver;
    private Reading reading = Reading.READY;

    Feed(Shard shard, FollowerStream stream, Follow follow) {
        this.shard = shard;
        this.stream = stream;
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

    int followerId() {
        return stream.hello().getFollowerId();
    }

    long followerBrokerEpoch() {
        return stream.hello().getFollowerBrokerEpoch();
    }

    long confirmedOffset() {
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

    /** Whether it has stored what it needs to succeed its leader: the log start and the purged offset. */
    boolean hasLeadersStart() {
        return leader != null
                && startOffset >= leader.wantedStartOffset()
                && (!stream.hello().getRepairs()
                        || purgedOffset >= leader.log().flags().purgedOffset());
    }

    /** Returns false if the follower cannot answer. */
    boolean ask(RepairRequest request) {
        if (stream.hello().getRepairs()) {
            stream.sendRepair(Repair.newBuilder().setHandle(handle()).setRequest(request));
        }
        return stream.hello().getRepairs();
    }

    void onRepair(Repair message) {
        if (leader != null) {
            leader.repairer()
                    .onMessage(
                            followerId(),
                            message,
                            reply -> stream.sendRepair(
                                    Repair.newBuilder().setHandle(handle()).setReply(reply)));
        }
    }

    boolean isFor(Leader candidate) {
        return candidate.leaderEpoch() == follow.getLeaderEpoch()
                && candidate.log().topicId().equals(Protos.uuid(follow.getTopicId()));
    }

    /** Starts feeding if the follower's log is a prefix of the leader's. Otherwise says where they part. */
    @Nullable
    Divergence attach(Leader newLeader) {
        EpochEnd shared = newLeader.log().endOfEpoch(follow.getLastEpoch());
        // An empty log that began at an origin without a snapshot has no epoch to compare.
        boolean isBlank = follow.getLastEpoch() < 0
                && follow.getEndOffset() <= newLeader.log().front().originOffset();
        if (!isBlank && (shared.epoch() != follow.getLastEpoch() || shared.endOffset() < follow.getEndOffset())) {
            return Divergence.newBuilder()
                    .setEpoch(shared.epoch())
                    .setEndOffset(shared.endOffset())
                    .build();
        }
        leader = newLeader;
        mustStartOver = newLeader.mayHaveMissedPurge(followerId(), follow.getEndOffset());
        brake = new Brake(shard, name, followerId(), newLeader.traffic());
        onAppended();
        onWatermark();
        newLeader.attach(this);
        return null;
    }

    void detach() {
        if (leader != null) {
            leader.detach(this);
            leader = null;
        }
    }

    /** Its leader epoch is over, or its follower has opened a newer one. */
    void drop() {
        stream.drop(handle());
    }

    void confirm(Progress progress) {
        confirmedOffset = Math.min(progress.getConfirmedOffset(), sentOffset);
        startOffset = progress.getLogStartOffset();
        cleanedOffset = progress.getCleanedOffset();
        purgedOffset = progress.getPurgedOffset();
        if (leader != null) {
            leader.onConfirmed(this);
        }
    }

    void onAppended() {
        if (isBehind() && reading != Reading.WAITING) {
            stream.onBatches(this);
        }
    }

    void onWatermark() {
        stream.onWatermark(this);
    }

    boolean isBehind() {
        return leader != null && sentOffset < leader.log().endOffset();
    }

    Push.Builder push() {
        Leader current = requireNonNull(leader);
        return Push.newBuilder()
                .setHandle(handle())
                .setHighWatermark(current.highWatermark())
                .setLogStartOffset(current.wantedStartOffset())
                .setCleanedOffset(current.log().compactor().cleanedOffset())
                .setPurgeOffset(current.purgeOffset())
                .setPurgedOffset(current.wantedPurgedOffset())
                .setRepairs(true);
    }

    /** The next batches. If it returns none for now, it tells the stream when to ask again. */
    Lease read(int maxBytes) {
        // Writes wait for a follower that is in sync, so it is never slowed.
        if (brake == null || requireNonNull(leader).waitsFor(followerId())) {
            return readAtOnce(maxBytes);
        }
        int allowed = brake.allow(maxBytes);
        if (allowed == 0) {
            reading = Reading.WAITING;
            shard.loop().schedule(THROTTLED_DELAY_MS, () -> resume(Reading.READY));
            return Lease.EMPTY;
        }
        Lease lease = readAtOnce(allowed);
        brake.onSent(lease.sizeInBytes());
        return lease;
    }

    private Lease readAtOnce(int maxBytes) {
        PartitionLog log = requireNonNull(leader).log();
        if (mustStartOver || sentOffset < log.front().originOffset()) {
            sendOrigin(log);
            return Lease.EMPTY;
        }
        try {
            IoTask warmUp = reading == Reading.WARMED ? null : log.warmUp(sentOffset, maxBytes);
            if (warmUp != null) {
                reading = Reading.WAITING;
                shard.offload(warmUp, failure -> resume(Reading.WARMED));
                return Lease.EMPTY;
            }
            reading = Reading.READY;
            Lease lease = log.read(sentOffset, log.endOffset(), maxBytes, true);
            sentOffset = Math.max(sentOffset, lease.nextOffset());
            return lease;
        } catch (IOException e) {
            retryLater(e);
            return Lease.EMPTY;
        }
    }

    private void sendOrigin(PartitionLog log) {
        long offset = log.front().originOffset();
        var origin = Origin.newBuilder().setOffset(offset);
        reading = Reading.WAITING;
        shard.offload(
                () -> origin.setSnapshot(
                        ByteString.copyFrom(log.front().readOrigin(offset).snapshot())),
                failure -> {
                    if (leader == null || offset != log.front().originOffset()) {
                        resume(Reading.READY);
                    } else if (failure.isPresent()) {
                        retryLater(failure.get());
                    } else {
                        stream.dismiss(this, Push.newBuilder().setOrigin(origin));
                    }
                });
    }

    private void retryLater(IOException cause) {
        LOG.error("Offset {} of {} cannot be read for broker {}: {}", sentOffset, name, followerId(), cause.toString());
        requireNonNull(leader).onError(cause);
        reading = Reading.WAITING;
        shard.loop().schedule(RETRY_DELAY_MS, () -> resume(Reading.READY));
    }

    private void resume(Reading next) {
        reading = next;
        onAppended();
    }
}
