package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterSet;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The replicated metadata log as the controller sees it. Ratis implements it, and so does the simulation. */
public interface MetadataLog {
    /**
     * Completes after the listener has seen the change: true if it was applied, false if its base version was stale. A
     * failure leaves the outcome unknown.
     */
    CompletableFuture<Boolean> append(MetadataChange change);

    /** The address of the quorum's leader, as far as this node knows. */
    @Nullable
    Address leaderAddress();

    /** The voters and their progress. Only the leader knows all of it. */
    QuorumReport describe();

    VoterSet voters();

    /** The image version at which this quorum was made from another's files, or 0 if it was not. */
    default long copiedVersion() {
        return 0;
    }

    /** Asks each voter for its release, and leaves out those that do not answer in time. Completes on any thread. */
    CompletableFuture<Map<Integer, NodeRelease>> queryVoterReleases();

    /** The release that each initial voter last announced to this process, for founding the cluster. */
    Map<Integer, NodeRelease> founderReleases();

    /**
     * Completes, on any thread, once the change has committed or is refused. It fails if this node ceases to lead,
     * which leaves the outcome unknown.
     *
     * @param repeated whether "already done" counts as success
     */
    CompletableFuture<Outcome<Done>> addVoter(AddVoter request, boolean repeated);

    CompletableFuture<Outcome<Done>> removeVoter(RemoveVoter request, boolean repeated);

    /** Receives events in the order in which they happened, on any thread. */
    interface Listener {
        /** The log has loaded a snapshot, in place of the changes that led to it. */
        void onSnapshot(ClusterImage image);

        /** A committed change, which the log stores as {@code encoded}, led to this image. */
        void onChange(ClusterImage image, MetadataChange change, ByteString encoded);

        /** This node leads the quorum, and has applied all that earlier leaders committed. */
        void onElected(long term);

        void onLeadershipLost();
    }
}
