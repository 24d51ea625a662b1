package io.millrace.metadata.controller;

import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteRecord;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.metadata.image.RemoteRecord.StoreClaimChanged;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.metadata.proto.RemoteLogProposal;
import io.millrace.metadata.proto.ReplaceBackups;
import io.millrace.metadata.proto.ReplaceClaim;

/** Decides on changes to what the cluster keeps in its object store. */
final class RemoteDecisions {
    private RemoteDecisions() {}

    /**
     * A proposal for the next version always raises the version, even if its change is refused. That is the only
     * response that the leader gets.
     */
    static void decide(MetadataDraft draft, RegisteredBroker sender, RemoteLogProposal proposal) {
        ClusterImage image = draft.image();
        RemoteLogChanged change = RemoteCodec.load(proposal.getChange());
        Partition partition = image.partition(change.id());
        RemoteLog log = image.remote().log(change.id());
        if (partition == null
                || partition.leader() != sender.id()
                || partition.leaderEpoch() != proposal.getLeaderEpoch()
                || !image.isCurrent(sender.id(), sender.epoch())
                || change.version() != log.version() + 1
                || !FeatureGate.OBJECT_STORE.check(image.features()).isOk()) {
            return;
        }
        boolean grows = change.added().size() > log.droppedBy(change).size();
        boolean isAcceptable = log.accepts(change)
                && (!grows || image.checkRoomForRemoteSegment().isOk());
        draft.add(isAcceptable ? change : log.startingAt(change.id(), log.startOffset(), log.isTiered()));
    }

    /** Changes nothing if the claim is not the expected one. The caller sees that in its image. */
    static void replaceClaim(MetadataDraft draft, ReplaceClaim request) {
        if (draft.image().remote().claim().equals(RemoteCodec.load(request.getExpected()))) {
            draft.add(new StoreClaimChanged(RemoteCodec.load(request.getWanted())));
        }
    }

    /** Returns false, and changes nothing, if the state is not the expected one. */
    static boolean replaceBackups(MetadataDraft draft, ReplaceBackups request) {
        boolean isExpected = draft.image().remote().backups().equals(RemoteCodec.load(request.getExpected()));
        if (isExpected) {
            draft.add(new RemoteRecord.BackupsChanged(RemoteCodec.load(request.getWanted())));
        }
        return isExpected;
    }

    /** The original cluster may still use the store, and need what its copy would delete. */
    static void dropClaimOfOriginal(MetadataDraft draft, long copiedVersion) {
        StoreClaim claim = draft.image().remote().claim();
        if (!claim.equals(StoreClaim.NONE) && claim.imageVersion() <= copiedVersion) {
            draft.add(new StoreClaimChanged(StoreClaim.NONE));
        }
    }
}
