package io.millrace.replication;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.proto.IsrProposal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A leader's view of who has what: how far the ISR has copied, and who should leave or join it. */
final class IsrTracker {
    private static final Logger LOG = LoggerFactory.getLogger(IsrTracker.class);

    /** Another replica. */
    private static final class Peer {
        final int id;

        @Nullable
        FollowerProgress follower;
        /** Unknown, and so below any offset, until it follows in this epoch. */
        long confirmedOffset = -1;
        /** In the committed ISR, or proposed for it. */
        boolean counts;

        Peer(int id) {
            this.id = id;
        }
    }

    private final EpochContext context;
    private final long epochStartOffset;
    private final List<Peer> peers = new ArrayList<>(2);
    private final AppendTimes appendTimes;
    private Partition state;
    /** Stands until the partition epoch moves, which is the controller's only answer. */
    private @Nullable IsrProposal pending;

    private long proposedMs;

    IsrTracker(EpochContext context, Partition state) {
        this.context = context;
        this.state = state;
        this.epochStartOffset = context.log().endOffset();

        this.appendTimes = new AppendTimes(context.shard().context().maxLagMs());
        appendTimes.note(epochStartOffset, context.nowMs());
    }

    long epochStartOffset() {
        return epochStartOffset;
    }

    Partition state() {
        return state;
    }

    void onImage(Partition newState) {
        state = newState;
        // Within a leader epoch, replicas are only ever added.
        for (int id : state.replicas()) {
            if (id != state.leader() && peers.stream().noneMatch(peer -> peer.id == id)) {
                peers.add(new Peer(id));
            }
        }
        if (pending != null && pending.getPartitionEpoch() != state.partitionEpoch()) {
            pending = null;
        }
        recount();
    }

    void onAppended() {
        appendTimes.note(context.log().endOffset(), context.nowMs());
    }

    /** Returns whether the watermark waits for this follower. */
    boolean onConfirmed(FollowerProgress follower) {
        for (Peer peer : peers) {
            if (peer.id == follower.followerId()) {
                peer.follower = follower;
                peer.confirmedOffset = follower.confirmedOffset();
                return peer.counts;
            }
        }
        return false;
    }

    void onDetached(FollowerProgress follower) {
        peers.stream().filter(peer -> peer.follower == follower).forEach(peer -> peer.follower = null);
    }

    /** Whether the controller may make this follower the next leader without anyone's leave. */
    boolean maySucceed(int followerId) {
        return counts(followerId) || state.isUnderMinIsr();
    }

    /** Whether it neither follows nor is waited for. */
    boolean isAbsent(int followerId) {
        return peers.stream().noneMatch(peer -> peer.id == followerId && (peer.counts || peer.follower != null));
    }

    boolean counts(int followerId) {
        for (Peer peer : peers) {
            if (peer.id == followerId && peer.counts) {
                return true;
            }
        }
        return false;
    }

    /** The offset up to which records are committed, or -1 while nothing may be. */
    long replicatedOffset() {
        // Those who left an ISR this small stay eligible, so nothing may commit without them.
        if (state.isUnderMinIsr()) {
            return -1;
        }
        long lowest = context.flusher().confirmedOffset();
        for (Peer peer : peers) {
            // Joiners count already: the controller may admit and elect one before its answer arrives.
            if (peer.counts) {
                lowest = Math.min(lowest, peer.confirmedOffset);
            }
        }
        return lowest;
    }

    /** Proposes a change if one is due. Returns whether time alone could make another due. */
    boolean review() {
        long nowMs = context.nowMs();
        if (pending == null) {
            proposeIfDue(nowMs);
        } else if (nowMs - proposedMs >= AlterPartitionBatcher.REPEAT_MS) {
            send(pending, nowMs);
        }
        return pending != null || awaitsFollower();
    }

    private boolean awaitsFollower() {
        for (Peer peer : peers) {
            if (peer.counts && peer.confirmedOffset < context.log().endOffset()) {
                return true;
            }
        }
        return false;
    }

    private void proposeIfDue(long nowMs) {
        ClusterImage image = context.shard().image();
        long overdueOffset = appendTimes.overdueOffset(nowMs);
        long joinOffset = Math.max(overdueOffset, Math.max(context.log().highWatermark(), epochStartOffset));
        var proposal = IsrProposal.newBuilder().addIsr(state.leader());
        for (Peer peer : peers) {
            if (peer.counts && peer.confirmedOffset >= overdueOffset) {
                proposal.addIsr(peer.id);
            } else if (peer.counts) {
                LOG.info(
                        "Broker {} lags at offset {} of {}, and leaves its ISR",
                        peer.id,
                        peer.confirmedOffset,
                        context.name());
            } else if (peer.follower != null
                    && peer.follower.hasLeadersStart()
                    && peer.confirmedOffset >= joinOffset
                    && image.isActive(peer.id)) {
                proposal.addIsr(peer.id).putJoinerEpochs(peer.id, peer.follower.followerBrokerEpoch());
            }
        }
        boolean sameIsr = proposal.getIsrCount() == state.isr().size() && proposal.getJoinerEpochsCount() == 0;
        // Proposing the same ISR tells the controller that those it removed left a live leader.
        if (!sameIsr || !state.confirmedLastKnownElr(image).equals(state.lastKnownElr())) {
            pending = proposal.setTopicId(MetadataProtos.of(context.topicId()))
                    .setPartition(context.name().partition())
                    .setPartitionEpoch(state.partitionEpoch())
                    .build();
            recount();
            send(pending, nowMs);
        }
    }

    private void send(IsrProposal proposal, long nowMs) {
        proposedMs = nowMs;
        context.shard().alterPartition().add(proposal);
    }

    private void recount() {
        for (Peer peer : peers) {
            peer.counts = state.isr().contains(peer.id) || (pending != null && pending.containsJoinerEpochs(peer.id));
        }
    }
}
