package io.millrace.http.metrics;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.common.Release;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.authorized.NodeProbes;
import io.millrace.core.health.PartitionSample;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.NodeResources;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers the metrics when they are scraped, so that they cost next to nothing in between. */
public final class MetricsEndpoint {
    public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    private final NodeProbes node;
    private final @Nullable BrokerMetrics broker;

    private MetricsEndpoint(NodeProbes node, @Nullable BrokerMetrics broker) {
        this.node = node;
        this.broker = broker;
    }

    public static MetricsEndpoint ofController(NodeProbes node) {
        return new MetricsEndpoint(node, null);
    }

    public static MetricsEndpoint ofBroker(NodeProbes node, BrokerMetrics broker) {
        return new MetricsEndpoint(node, broker);
    }

    /**
     * Call it on {@code thread}. What cannot be measured just now is left out, as are topics hidden from the caller.
     */
    public CompletableFuture<Outcome<byte[]>> scrape(Permissions permissions, Executor thread) {
        Outcome<NodeProbes.Sample> started = node.sample(permissions);
        return started.then(() -> {
            NodeProbes.Sample sample = started.value();
            CompletableFuture<Consumer<ScrapeBuilder>> ofBroker =
                    broker == null ? completedFuture(scrape -> {}) : broker.measure(permissions, sample.hasQuorum());
            // One task renders all of the text, so scrapes that wait together share their measurements and hold nothing
            // else.
            return CompletableFuture.allOf(sample.resources(), sample.quorum(), ofBroker)
                    .thenApplyAsync(done -> Outcome.ok(render(sample, ofBroker.join())), thread);
        });
    }

    /** Without a controller the image may be out of date, so the metrics that rest on it are left out. */
    private byte[] render(NodeProbes.Sample sample, Consumer<ScrapeBuilder> ofBroker) {
        var scrape = new ScrapeBuilder();
        scrape.gauges(
                "build_info",
                "Always 1. Its label is the release that this node runs.",
                Map.of(Labels.of("version", Release.version()), 1));
        scrape.gauge("ready", "1 while this node serves.", node.isReady() ? 1 : 0);
        scrape.gauge(
                "supported_feature_level", "The highest feature level of this node's release.", FeatureLevel.NEWEST);
        scrape.gauge(
                "quorum_available",
                "1 while this node is in touch with an active controller.",
                sample.hasQuorum() ? 1 : 0);
        if (sample.hasQuorum()) {
            addCluster(scrape, sample.image().get());
        }
        addQuorum(scrape, sample.quorum().join());
        addResources(scrape, sample.resources().join());
        ofBroker.accept(scrape);
        JvmMetrics.addTo(scrape);
        return scrape.toText();
    }

    private static void addCluster(ScrapeBuilder scrape, ClusterImage image) {
        long active =
                image.brokers().stream().filter(RegisteredBroker::isActive).count();
        scrape.gauge("controller_id", "The node that last became the active controller.", image.controllerId());
        scrape.gauge("controller_epoch", "Rises with every controller election.", (double) image.controllerEpoch());
        scrape.gauge(
                "cluster_feature_level",
                "The cluster's finalized feature level.",
                image.features().level());
        scrape.gauge("active_brokers", "Brokers that are not fenced.", (double) active);
        scrape.gauge("fenced_brokers", "Registered brokers that are down.", (double)
                (image.brokers().size() - active));
        scrape.gauge("topics", "Topics in the cluster.", image.topics().size());
        scrape.gauge("partitions", "Partitions in the cluster.", image.partitionCount());
        scrape.gauge(
                "moving_partitions",
                "Partitions that are being reassigned.",
                image.reassigning().size());
        scrape.gauge(
                "offline_partitions",
                "Partitions in the cluster that have no leader.",
                PartitionSample.of(image, partition -> !partition.hasLeader()).count());
    }

    private static void addQuorum(ScrapeBuilder scrape, Outcome<QuorumStatus> outcome) {
        if (!outcome.isOk()) {
            return;
        }
        var lags = new HashMap<Labels, Long>();
        var silences = new HashMap<Labels, Double>();
        for (QuorumStatus.Member voter : outcome.value().voters()) {
            Labels labels = Labels.of("voter", Integer.toString(voter.id()));
            if (voter.endOffset() >= 0) {
                lags.put(labels, outcome.value().lagOf(voter));
            }
            silences.put(labels, voter.silentMs() < 0 ? Double.POSITIVE_INFINITY : voter.silentMs() / 1000.0);
        }
        scrape.gauges("quorum_lag_entries", "Committed metadata entries that a voter has yet to confirm.", lags);
        scrape.gauges("quorum_silence_seconds", "Since the controller last heard from a voter.", silences);
    }

    private static void addResources(ScrapeBuilder scrape, Outcome<NodeResources> outcome) {
        if (!outcome.isOk()) {
            return;
        }
        var used = new HashMap<Labels, Long>();
        var usable = new HashMap<Labels, Long>();
        var failed = new HashMap<Labels, Integer>();
        outcome.value().disks().forEach((directory, space) -> {
            Labels labels = Labels.of("directory", directory.toString());
            failed.put(labels, space.isOk() ? 0 : 1);
            if (space.isOk()) {
                used.put(labels, space.value().usedBytes());
                usable.put(labels, space.value().usableBytes());
            }
        });
        scrape.gauges("disk_used_bytes", "Space in use on a directory's file system.", used);
        scrape.gauges("disk_usable_bytes", "Space that this node can still write there.", usable);
        scrape.gauges("disk_failed", "1 for a directory that has failed.", failed);
        NodeResources.OpenFiles files = outcome.value().openFiles();
        if (files != null) {
            scrape.gauge("process_open_files", "Open files and sockets.", (double) files.count());
            scrape.gauge("process_max_open_files", "The limit on open files.", (double) files.limit());
        }
    }
}
