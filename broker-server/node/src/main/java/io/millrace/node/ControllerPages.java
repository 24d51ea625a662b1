package io.millrace.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.QuorumStatus;
import io.millrace.core.Vitals;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.Gate;
import io.millrace.core.security.Protection;
import io.millrace.core.settings.Listener;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.survey.Reading;
import io.millrace.http.HttpDoor;
import io.millrace.http.metrics.NodeProbes;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.ratis.RatisQuorum;
import io.millrace.storage.AppendMethod;
import io.millrace.storage.DiskSpace;
import io.millrace.storage.LocalDisk;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Health and metrics for a node that is only a controller. */
final class ControllerPages {
    private ControllerPages() {}

    static void serve(
            Listener listener, NodeConfig config, Protection protection, RatisQuorum quorum, Resources resources) {
        // Its queue holds one measurement at most.
        ExecutorService diskThread =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-vitals", true));
        resources.add(diskThread::shutdown);
        var probes = new NodeProbes(
                quorum::hasLeader,
                quorum::hasLeader,
                quorum::image,
                new Reading<>(() -> completedFuture(statusOf(quorum))),
                new Reading<>(() -> CompletableFuture.supplyAsync(
                        () -> Outcome.ok(Vitals.measure(config, ControllerPages::spaceOf)), diskThread)));
        var gate = new Gate(
                protection,
                new Authorizer(config),
                () -> quorum.image().version() == 0 ? null : quorum.image().access());
        resources.add(new HttpPort(listener, gate, HttpDoor.ofController(config, probes)));
    }

    private static Outcome<QuorumStatus> statusOf(RatisQuorum quorum) {
        return quorum.isLeader()
                ? Outcome.ok(QuorumStatus.of(quorum.describe()))
                : Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "Only the active controller knows.");
    }

    private static Outcome<DiskSpace> spaceOf(Path directory) {
        try {
            return Outcome.ok(new LocalDisk(AppendMethod.WRITE).space(directory));
        } catch (IOException e) {
            return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, String.valueOf(e.getMessage()));
        }
    }
}
