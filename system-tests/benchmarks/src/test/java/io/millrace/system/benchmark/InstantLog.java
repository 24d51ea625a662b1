package io.millrace.system.benchmark;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterSet;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;

/** A metadata log that does a leader's own work on an entry, and waits for no disk or voter. */
final class InstantLog implements MetadataLog {
    final Controller controller;
    /** Gets each image that commits, and the time at which its change had been decided. */
    private final ObjLongConsumer<ClusterImage> onCommit;

    private volatile ClusterImage committed;

    InstantLog(
            ClusterImage image, Function<MetadataLog, Controller> controllers, ObjLongConsumer<ClusterImage> onCommit) {
        this.committed = image;
        this.onCommit = onCommit;
        this.controller = controllers.apply(this);
        controller.onSnapshot(image);
    }

    ClusterImage committed() {
        return committed;
    }

    @Override
    public CompletableFuture<Boolean> append(MetadataChange change) {
        long decidedNs = System.nanoTime();
        ByteString encoded = MetadataCodec.encode(change);
        MetadataChange stored = MetadataCodec.decode(encoded);
        committed = committed.apply(stored);
        controller.onChange(committed, stored, encoded);
        onCommit.accept(committed, decidedNs);
        return CompletableFuture.completedFuture(true);
    }

    @Override
    public Address leaderAddress() {
        return null;
    }

    @Override
    public QuorumReport describe() {
        return QuorumReport.getDefaultInstance();
    }

    @Override
    public CompletableFuture<Map<Integer, NodeRelease>> queryVoterReleases() {
        return CompletableFuture.completedFuture(Map.of());
    }

    @Override
    public Map<Integer, NodeRelease> founderReleases() {
        return Map.of();
    }

    @Override
    public VoterSet voters() {
        return VoterSet.getDefaultInstance();
    }

    @Override
    public CompletableFuture<Outcome<Done>> addVoter(AddVoter request, boolean repeated) {
        throw new UnsupportedOperationException("This log has no voters");
    }

    @Override
    public CompletableFuture<Outcome<Done>> removeVoter(RemoveVoter request, boolean repeated) {
        throw new UnsupportedOperationException("This log has no voters");
    }
}
