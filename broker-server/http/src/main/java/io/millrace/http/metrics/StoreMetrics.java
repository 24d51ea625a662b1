package io.millrace.http.metrics;

import io.millrace.core.health.StoreStatus;
import io.millrace.core.health.StoreStatus.Backlog;
import io.millrace.core.health.StoreStatus.StoreCounts;
import io.millrace.metadata.image.RemoteImage;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.Map;

/** The metrics of tiered storage and backups. A cluster without an object store has none. */
final class StoreMetrics {
    private StoreMetrics() {}

    static void addTo(ScrapeBuilder scrape, StoreStatus status, boolean isImageCurrent) {
        if (!status.isInUse()) {
            return;
        }
        boolean isAvailable = !status.url().isEmpty() && status.problem().isEmpty();
        scrape.gauge(
                "remote_store_available", "1 if this broker's last test of the store passed.", isAvailable ? 1 : 0);
        addTraffic(scrape, status.counts());
        Backlog lag = status.lag();
        if (lag != null) {
            scrape.gauge("remote_upload_lag_bytes", "Bytes led here that are due in the store.", (double) lag.bytes());
            scrape.gauge(
                    "remote_upload_lag_seconds",
                    "How long the oldest of those bytes has been due.",
                    lag.ageMs() / 1000.0);
        }
        if (isImageCurrent) {
            addCluster(scrape, status);
        }
    }

    private static void addTraffic(ScrapeBuilder scrape, StoreCounts counts) {
        scrape.counter("remote_uploaded_bytes", "Bytes written to the store.", (double) counts.uploadedBytes());
        scrape.counter("remote_fetched_bytes", "Bytes read from the store.", (double) counts.fetchedBytes());
        scrape.counter("remote_deleted_objects", "Objects deleted from the store.", (double) counts.deletedObjects());
        scrape.counters(
                "remote_errors",
                "Calls to the store that have failed.",
                Map.of(
                        Labels.of("operation", "upload"), counts.uploadErrors(),
                        Labels.of("operation", "fetch"), counts.fetchErrors(),
                        Labels.of("operation", "delete"), counts.deleteErrors()));
    }

    private static void addCluster(ScrapeBuilder scrape, StoreStatus status) {
        RemoteImage remote = status.metadata();
        scrape.gauge("remote_segments", "The cluster's segments in the store.", (double) remote.segmentCount());
        scrape.gauge("remote_size_bytes", "The size of those segments.", (double) remote.sizeBytes());
        if (remote.backups().isEnabled()) {
            scrape.gauge("backup_overdue", "1 while backups lag or fail.", status.isBackupOverdue() ? 1 : 0);
        }
        remote.backups()
                .latest()
                .ifPresent(cut -> scrape.gauge(
                        "backup_last_cut_time_seconds", "The time of the latest cut, since 1970.", cut.id() / 1000.0));
    }
}
