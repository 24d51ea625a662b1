package io.millrace.core.logdirs;

import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.replication.ReplicaUsage;
import io.millrace.runtime.Loop;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reports this broker's replica sizes, traffic and disk space to the controller, for the balancer. */
public final class LoadReporter {
    private static final long MIN_PAUSE_MS = 2000;
    private static final long MAX_PAUSE_MS = 30_000;

    /** A report's cost grows with the number of replicas, so a broker with many reports less often. */
    private static final long PAUSE_MS_PER_REPLICA = 2;

    private final LogDirUsage logDirUsage;
    private final ControllerClient controller;
    private final LogDirBalancer balancer;
    private final Loop loop;
    private final Map<String, Integer> internalFactors;
    private Loop.@Nullable Timer pause;
    private volatile boolean closed;

    public LoadReporter(
            LogDirUsage logDirUsage,
            ControllerClient controller,
            LogDirBalancer balancer,
            Loop loop,
            Map<String, Integer> internalFactors) {
        this.balancer = balancer;
        this.logDirUsage = logDirUsage;
        this.controller = controller;
        this.loop = loop;
        this.internalFactors = internalFactors;
    }

    /** Reports now, and again after each pause. */
    public void run() {
        if (!closed) {
            logDirUsage.describe().thenAccept(directories -> {
                LoadReport report = reportOf(directories);
                controller.send(report);
                balancer.review(directories);
                long pauseMs = Math.min(
                        MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS, PAUSE_MS_PER_REPLICA * report.getPartitionCount()));
                loop.execute(() -> pause = loop.schedule(pauseMs, this::endPause));
            });
        }
    }

    /** A new controller knows nothing of the load, so it gets a report at once. Call it on the loop. */
    public void onImage(ClusterImage previous, ClusterImage image) {
        if (image.controllerEpoch() != previous.controllerEpoch()) {
            endPause();
        }
    }

    /** Reports now, unless a report is being prepared. Call it on the loop. */
    public void endPause() {
        if (pause != null) {
            pause.cancel();
            pause = null;
            run();
        }
    }

    public void close() {
        closed = true;
    }

    private LoadReport reportOf(List<DirectoryUsage> directories) {
        var report = LoadReport.newBuilder()
                .putAllInternalFactors(internalFactors)
                .setCordoned(directories.stream().anyMatch(DirectoryUsage::isCordoned)
                        && directories.stream()
                                .allMatch(directory -> directory.isCordoned()
                                        || !directory.space().isOk()));
        for (DirectoryUsage directory : directories) {
            int index = report.getDirectoriesCount();
            var space = report.addDirectoriesBuilder();
            space.setCordoned(directory.isCordoned());
            if (directory.space().isOk()) {
                space.setUsedBytes(directory.space().value().usedBytes())
                        .setUsableBytes(directory.space().value().usableBytes());
            }
            for (ReplicaUsage replica : directory.replicas()) {
                if (replica.sizeBytes() > 0) {
                    report.addTopicIdHigh(replica.topicId().getMostSignificantBits())
                            .addTopicIdLow(replica.topicId().getLeastSignificantBits())
                            .addPartition(replica.name().partition())
                            .addDirectory(index)
                            .addSizeBytes(replica.sizeBytes())
                            .addWriteRate(replica.writeRate())
                            .addReadRate(replica.readRate());
                }
            }
        }
        return report.build();
    }
}
