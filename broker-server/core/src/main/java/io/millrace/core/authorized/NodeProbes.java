package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.NodeResources;
import io.millrace.metadata.image.ClusterImage;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Measures a node of either role, for its metrics and its readiness check. No method blocks. */
public final class NodeProbes {
    private static final int QUORUM_TIMEOUT_MS = 1000;

    /**
     * The measurements of one scrape. The futures give refusals for what cannot be measured just now.
     *
     * @param hasQuorum whether the node is in touch with an active controller; if not, its image may be out of date
     */
    public record Sample(
            boolean hasQuorum,
            Supplier<ClusterImage> image,
            CompletableFuture<Outcome<QuorumStatus>> quorum,
            CompletableFuture<Outcome<NodeResources>> resources) {}

    private final BooleanSupplier isReady;
    private final BooleanSupplier hasQuorum;
    private final Supplier<ClusterImage> image;
    private final CachedMeasurement<QuorumStatus> quorum;
    private final CachedMeasurement<NodeResources> resources;

    public NodeProbes(
            BooleanSupplier isReady,
            BooleanSupplier hasQuorum,
            Supplier<ClusterImage> image,
            CachedMeasurement<QuorumStatus> quorum,
            CachedMeasurement<NodeResources> resources) {
        this.isReady = isReady;
        this.hasQuorum = hasQuorum;
        this.image = image;
        this.quorum = quorum;
        this.resources = resources;
    }

    public static NodeProbes ofBroker(MetadataCache metadata, ControllerClient controller, LogDirUsage logDirs) {
        return new NodeProbes(
                metadata::isReady,
                () -> metadata.hasStarted() && !metadata.isStale(),
                metadata::image,
                new CachedMeasurement<>(() -> QuorumStatus.fetch(controller, QUORUM_TIMEOUT_MS)),
                new CachedMeasurement<>(() -> logDirs.nodeResources().thenApply(Outcome::ok)));
    }

    /** Needs no permission, since load balancers have no credentials. */
    public boolean isReady() {
        return isReady.getAsBoolean();
    }

    /** Starts the measurements. Needs DESCRIBE on the cluster. */
    public Outcome<Sample> sample(Permissions permissions) {
        return permissions.toDescribeCluster().map(allowed -> {
            boolean isInTouch = hasQuorum.getAsBoolean();
            return new Sample(
                    isInTouch,
                    image,
                    isInTouch
                            ? quorum.get()
                            : completedFuture(
                                    Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "No controller is in reach.")),
                    resources.get());
        });
    }

    CompletableFuture<Outcome<QuorumStatus>> currentQuorum() {
        return quorum.getCurrent();
    }
}
