package io.millrace.replication.isr;

import static io.millrace.common.Invariants.check;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.proto.IsrProposal;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader's view of its replicas for one leader epoch: how far each has copied, where the high watermark stands, and
 * who should leave or join the ISR. Only the controller changes the ISR (KIP-497), so this class returns proposals.
 */
public final class IsrState {
    private static final Logger LOG = LoggerFactory.getLogger(IsrState.class);

    /**
     * The times that the rules depend on.
     *
     * @param maxLagMs {@code replica.lag.time.max.ms}
     * @param resendMs how often a proposal is repeated until the controller has answered
     */
    public record Timeouts(long maxLagMs, long resendMs) {}

    /** A replica other than the leader. */
    private static final class Peer {
        final int id;

        /** Null while the replica does not fetch. */
        @Nullable
        FollowerSession session;

        /** Invariant: at most logEndOffset. It is -1, and so below any offset, until the replica fetches in this epoch. */
        long confirmedOffset = -1;

        /** Invariant: true exactly if the replica is in the committed ISR, or the pending proposal adds it. */
        boolean inMaximalIsr;

        final LagTimer lagTimer = new LagTimer();

        Peer(int id) {
            this.id = id;
        }

        @Override
        public String toString() {
            return id + "@" + confirmedOffset + (session == null ? " (not fetching)" : "");
        }
    }

    private final TopicPartition name;
    private final UUID topicId;
    private final long resendMs;
    private final long epochStartOffset;
    private final AppendTimes appendTimes;

    /** Invariant: one for each of the partition's replicas but the leader. */
    private final List<Peer> peers = new ArrayList<>(2);

    /** Invariant: its leader epoch never changes. */
    private Partition partition;

    /** Invariant: at least epochStartOffset, and never falls. */
    private long logEndOffset;

    /** Invariant: at most logEndOffset, and never falls. */
    private long highWatermark;

    /** Invariant: made for the current partition epoch. A new partition epoch is the controller's only answer. */
    private @Nullable IsrProposal pending;

    private long proposedMs;
    private long lastAppendMs;

    public IsrState(
            TopicPartition name,
            UUID topicId,
            Partition partition,
            long logEndOffset,
            long highWatermark,
            Timeouts timeouts,
            long nowMs) {
        this.name = name;
        this.topicId = topicId;
        this.partition = partition;
        this.resendMs = timeouts.resendMs();
        this.epochStartOffset = logEndOffset;
        this.highWatermark = highWatermark;
        this.appendTimes = new AppendTimes(timeouts.maxLagMs());
        onPartitionChanged(partition);
        onAppended(logEndOffset, nowMs);
        check(highWatermark <= logEndOffset, () -> "the high watermark is beyond the log end: " + this);
    }

    public Partition partition() {
        return partition;
    }

    public long highWatermark() {
        return highWatermark;
    }

    /** Until this holds, an earlier leader may have shown clients a higher high watermark (KIP-207). */
    public boolean hasCurrentWatermark() {
        return highWatermark >= epochStartOffset;
    }

    public void onPartitionChanged(Partition changed) {
        check(changed.leaderEpoch() == partition.leaderEpoch(), () -> this + " outlives its leader epoch");
        partition = changed;
        // Within a leader epoch, replicas are only ever added.
        for (int id : partition.replicas()) {
            if (id != partition.leader() && peer(id) == null) {
                peers.add(new Peer(id));
            }
        }
        if (pending != null && pending.getPartitionEpoch() != partition.partitionEpoch()) {
            pending = null;
        }
        updateMaximalIsr();
    }

    public void onAppended(long endOffset, long nowMs) {
        check(endOffset >= logEndOffset, () -> "a leader's log shrank to " + endOffset + ": " + this);
        logEndOffset = endOffset;
        appendTimes.note(endOffset, nowMs);
        lastAppendMs = nowMs;
        for (Peer peer : peers) {
            updateLag(peer);
        }
    }

    /** Returns whether the high watermark waits for this follower. */
    public boolean onConfirmed(FollowerSession session) {
        Peer peer = peer(session.followerId());
        if (peer == null) {
            return false;
        }
        peer.session = session;
        peer.confirmedOffset = Math.min(session.confirmedOffset(), logEndOffset);
        updateLag(peer);
        return peer.inMaximalIsr;
    }

    public void onDetached(FollowerSession session) {
        Peer peer = peer(session.followerId());
        if (peer != null && session.equals(peer.session)) {
            peer.session = null;
        }
    }

    /** Whether the follower is in the ISR or proposed for it, so that the high watermark waits for it. */
    public boolean isInMaximalIsr(int followerId) {
        Peer peer = peer(followerId);
        return peer != null && peer.inMaximalIsr;
    }

    /** Whether the controller may elect this follower cleanly: from the ISR or, below the minimum ISR, from the ELR. */
    public boolean maySucceed(int followerId) {
        return isInMaximalIsr(followerId) || partition.isUnderMinIsr();
    }

    /** Whether the follower neither fetches nor is in the maximal ISR. */
    public boolean isAbsent(int followerId) {
        Peer peer = peer(followerId);
        return peer == null || (!peer.inMaximalIsr && peer.session == null);
    }

    /** Raises the high watermark to what the leader and the maximal ISR have confirmed. Returns whether it has moved. */
    public boolean advanceHighWatermark(long leaderConfirmedOffset) {
        check(
                leaderConfirmedOffset <= logEndOffset,
                () -> "the leader confirms offset " + leaderConfirmedOffset + ", beyond its log: " + this);
        // Replicas that left an ISR this small are in the ELR (KIP-966), so nothing may commit without them.
        if (partition.isUnderMinIsr()) {
            return false;
        }
        long replicatedOffset = Math.min(leaderConfirmedOffset, lowestConfirmedOffset());
        if (replicatedOffset <= highWatermark) {
            return false;
        }
        highWatermark = replicatedOffset;
        return true;
    }

    /** Returns the proposal that is to be sent to the controller now, be it new or a repeat. */
    public @Nullable IsrProposal review(ClusterImage image, long nowMs) {
        if (pending == null) {
            pending = proposeIfDue(image, nowMs);
            updateMaximalIsr();
        } else if (nowMs - proposedMs < resendMs) {
            return null;
        }
        proposedMs = nowMs;
        return pending;
    }

    /** How long until time alone gives {@link #review} something to return; the largest long for never. */
    public long msUntilReview(long nowMs) {
        return pending != null
                ? Math.max(0, proposedMs + resendMs - nowMs)
                : appendTimes.msUntilOverdue(lowestConfirmedOffset(), nowMs);
    }

    /** One for each follower, in the ISR or not. */
    public List<FollowerLag> followerLags(long nowMs) {
        return peers.stream()
                .map(peer -> new FollowerLag(peer.id, logEndOffset - assumedOffset(peer), peer.lagTimer.lagMs(nowMs)))
                .toList();
    }

    @Override
    public String toString() {
        return name + " in leader epoch " + partition.leaderEpoch() + " from offset " + epochStartOffset
                + ": high watermark " + highWatermark + ", log end " + logEndOffset + ", ISR " + partition.isr()
                + (pending == null ? "" : ", proposed " + pending.getIsrList()) + ", followers " + peers;
    }

    private void updateLag(Peer peer) {
        peer.lagTimer.update(assumedOffset(peer), logEndOffset, lastAppendMs);
    }

    /** A follower that has not fetched in this leader epoch lacks at least what was appended in it. */
    private long assumedOffset(Peer peer) {
        return peer.confirmedOffset < 0 ? epochStartOffset : peer.confirmedOffset;
    }

    private long lowestConfirmedOffset() {
        long lowest = logEndOffset;
        for (Peer peer : peers) {
            // Joiners count already: the controller may admit and elect one before its answer arrives.
            if (peer.inMaximalIsr) {
                lowest = Math.min(lowest, peer.confirmedOffset);
            }
        }
        return lowest;
    }

    private @Nullable IsrProposal proposeIfDue(ClusterImage image, long nowMs) {
        long overdueOffset = appendTimes.overdueOffset(nowMs);
        // An earlier leader may have committed anything below the start of this epoch.
        long joinOffset = Math.max(overdueOffset, Math.max(highWatermark, epochStartOffset));
        var proposal = IsrProposal.newBuilder().addIsr(partition.leader());
        for (Peer peer : peers) {
            if (peer.inMaximalIsr && peer.confirmedOffset >= overdueOffset) {
                proposal.addIsr(peer.id);
            } else if (peer.inMaximalIsr) {
                LOG.info("Shrinking the ISR of {}: broker {} lags at offset {}", name, peer.id, peer.confirmedOffset);
            } else if (peer.session != null
                    && peer.session.hasLeadersStart()
                    && peer.confirmedOffset >= joinOffset
                    && image.isActive(peer.id)) {
                if (LOG.isDebugEnabled()) {
                    LOG.debug(
                            "Expanding the ISR of {}: broker {} has caught up to offset {}",
                            name,
                            peer.id,
                            peer.confirmedOffset);
                }
                proposal.addIsr(peer.id).putJoinerEpochs(peer.id, peer.session.followerBrokerEpoch());
            }
        }
        boolean sameIsr = proposal.getIsrCount() == partition.isr().size() && proposal.getJoinerEpochsCount() == 0;
        // Proposing the same ISR tells the controller that the leader outlived the replicas that the controller
        // removed, so that they can leave the last known ELR.
        if (sameIsr && partition.confirmedLastKnownElr(image).equals(partition.lastKnownElr())) {
            return null;
        }
        return proposal.setTopicId(MetadataProtos.of(topicId))
                .setPartition(name.partition())
                .setPartitionEpoch(partition.partitionEpoch())
                .build();
    }

    private void updateMaximalIsr() {
        for (Peer peer : peers) {
            peer.inMaximalIsr =
                    partition.isr().contains(peer.id) || (pending != null && pending.containsJoinerEpochs(peer.id));
        }
    }

    private @Nullable Peer peer(int id) {
        for (Peer peer : peers) {
            if (peer.id == id) {
                return peer;
            }
        }
        return null;
    }
}
