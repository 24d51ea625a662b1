package io.millrace.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.authorized.NodeProbes;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.settings.ListenerConfig;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.stats.NodeResources;
import io.millrace.http.HttpFrontend;
import io.millrace.http.metrics.MetricsEndpoint;
import io.millrace.metadata.ratis.RatisQuorum;
import io.millrace.node.listener.ConnectionLimits;
import io.millrace.node.listener.EventLoops;
import io.millrace.node.listener.HttpOnlyListener;
import io.millrace.node.listener.ListenerSecurityRegistry;
import io.millrace.node.startup.ResourceStack;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.DiskSpace;
import io.millrace.storage.io.LocalDisk;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Health and metrics for a node that is only a controller. */
final class ControllerMonitoring {
    private ControllerMonitoring() {}

    /** Serves them if the node has an HTTP listener. Support bundles get the metrics either way. */
    static MetricsEndpoint start(
            NodeConfig config,
            ListenerSecurityRegistry securityRegistry,
            RatisQuorum quorum,
            EventLoops timer,
            ResourceStack resources) {
        // Its queue holds one measurement at most.
        ExecutorService diskThread =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-vitals", true));
        resources.add(diskThread::shutdown);
        var probes = new NodeProbes(
                quorum::hasLeader,
                quorum::hasLeader,
                quorum::image,
                new CachedMeasurement<>(() -> completedFuture(statusOf(quorum))),
                new CachedMeasurement<>(() -> CompletableFuture.supplyAsync(
                        () -> Outcome.ok(NodeResources.measure(config, ControllerMonitoring::spaceOf)), diskThread)));
        var frontend = HttpFrontend.ofController(config, probes);
        ListenerConfig listener = config.httpListener();
        if (listener != null) {
            var authenticator = new ListenerAuthenticator(
                    securityRegistry.of(listener.name()),
                    new Authorizer(config),
                    () -> quorum.image().version() == 0 ? null : quorum.image().access());
            resources.add(
                    new HttpOnlyListener(listener, authenticator, frontend, ConnectionLimits.ofFile(config, timer)));
        }
        return frontend.metrics();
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
