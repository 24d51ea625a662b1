package io.millrace.http.metrics;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.stats.NodeResources;
import io.millrace.metadata.image.ClusterImage;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The ways to look at a node of either role. None of them blocks.
 *
 * @param hasQuorum whether it is in touch with an active controller
 * @param quorum refused on a node that cannot tell
 */
public record NodeProbes(
        BooleanSupplier isReady,
        BooleanSupplier hasQuorum,
        Supplier<ClusterImage> image,
        CachedMeasurement<QuorumStatus> quorum,
        CachedMeasurement<NodeResources> resources) {
    private static final int QUORUM_TIMEOUT_MS = 1000;

    public static NodeProbes of(BrokerServer core) {
        return new NodeProbes(
                core::isReady,
                () -> core.hasStarted() && !core.isImageStale(),
                core::image,
                new CachedMeasurement<>(() -> core.describeQuorum(QUORUM_TIMEOUT_MS)),
                new CachedMeasurement<>(() -> core.nodeResources().thenApply(Outcome::ok)));
    }
}
