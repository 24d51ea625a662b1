package io.millrace.http.metrics;

import io.millrace.core.BrokerCore;
import io.millrace.core.QuorumStatus;
import io.millrace.core.Vitals;
import io.millrace.core.survey.Reading;
import io.millrace.metadata.Outcome;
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
        Reading<QuorumStatus> quorum,
        Reading<Vitals> vitals) {
    private static final int QUORUM_TIMEOUT_MS = 1000;

    public static NodeProbes of(BrokerCore core) {
        return new NodeProbes(
                core::isReady,
                () -> core.hasStarted() && !core.isImageStale(),
                core::image,
                new Reading<>(() -> core.describeQuorum(QUORUM_TIMEOUT_MS)),
                new Reading<>(() -> core.vitals().thenApply(Outcome::ok)));
    }
}
