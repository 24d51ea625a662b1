package io.millrace.core;

import io.millrace.metadata.link.ControllerLink;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.runtime.Loop;
import io.millrace.replication.ReplicaUsage;
import java.util.List;
import java.util.Map;

/** Tells the controller, for its balancer, what this broker holds and carries. */
final class LoadReporter {
    private static final long INTERVAL_MS = 2000;

    private final Storage storage;
    private final ControllerLink link;
    private final Loop loop;
    private final Map<String, Integer> internalFactors;
    private volatile boolean closed;

    LoadReporter(Storage storage, ControllerLink link, Loop loop, Map<String, Integer> internalFactors) {
        this.storage = storage;
        this.link = link;
        this.loop = loop;
        this.internalFactors = internalFactors;
    }

    /** Reports now, and again after each pause. */
    void run() {
        if (!closed) {
            storage.describe().thenAccept(directories -> {
                link.tell(reportOf(directories));
                loop.schedule(INTERVAL_MS, this::run);
            });
        }
    }

    void close() {
        closed = true;
    }

    private LoadReport reportOf(List<DirectoryUsage> directories) {
        var report = LoadReport.newBuilder().putAllInternalFactors(internalFactors);
        for (DirectoryUsage directory : directories) {
            int index = report.getDirectoriesCount();
            var space = report.addDirectoriesBuilder();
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
