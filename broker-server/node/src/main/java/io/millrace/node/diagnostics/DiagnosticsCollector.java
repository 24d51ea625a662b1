package io.millrace.node.diagnostics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.RecentLog;
import io.millrace.common.Release;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.NodeConfig;
import io.millrace.http.metrics.MetricsEndpoint;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.DiagnosticsQuery;
import io.millrace.metadata.proto.NodeDiagnostics;
import io.millrace.metadata.proto.NodeDiagnostics.Part;
import io.millrace.runtime.net.Connector;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Collects this node's diagnostics from memory, on a thread that exists only while it is asked. So it depends on no shard,
 * disk or quorum, and a part that cannot be had costs none of the others. Thread-safe.
 */
public final class DiagnosticsCollector implements DiagnosticsAdmin.Collector {
    private static final Logger LOG = LoggerFactory.getLogger(DiagnosticsCollector.class);

    /** Bounds the memory of collections. A command asks once for each of a broker's names that it was given. */
    private static final int MAX_IN_PROGRESS = 4;

    private static final int IDLE_SECONDS = 5;
    private static final int METRICS_TIMEOUT_SECONDS = 5;

    private final NodeConfig config;
    private final String clusterId;
    private final VoterDiagnosticsClient voters;
    private final List<Supplier<ClusterImage>> images = new CopyOnWriteArrayList<>();
    private final List<Supplier<String>> states = new CopyOnWriteArrayList<>();
    private final Semaphore room = new Semaphore(MAX_IN_PROGRESS);
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            IDLE_SECONDS,
            SECONDS,
            new LinkedBlockingQueue<>(),
            new DefaultThreadFactory("millrace-diagnostics", true));
    private volatile @Nullable MetricsEndpoint metrics;

    public DiagnosticsCollector(NodeConfig config, String clusterId, KnownVoters voters, Connector controllers) {
        this.config = config;
        this.clusterId = clusterId;
        this.voters = new VoterDiagnosticsClient(config, clusterId, voters, controllers);
    }

    /** Adds the broker or the controller: its metadata, and a line on its state. */
    public void addRole(Supplier<ClusterImage> image, Supplier<String> state) {
        images.add(image);
        states.add(state);
    }

    public void setMetrics(MetricsEndpoint endpoint) {
        metrics = endpoint;
    }

    /** For a broker that asks on the controller listener. */
    public CompletableFuture<Outcome<NodeDiagnostics>> answer(DiagnosticsQuery query) {
        return query.getClusterId().equals(clusterId) && query.getNodeId() == config.nodeId()
                ? collectOwn()
                : completedFuture(Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "This is node " + config.nodeId() + " of cluster " + clusterId));
    }

    @Override
    public CompletableFuture<Outcome<NodeDiagnostics>> collectOwn() {
        if (!room.tryAcquire()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                    "This node is busy collecting diagnostics; try again shortly"));
        }
        return scrape().thenApplyAsync(scraped -> Outcome.ok(assemble(scraped)), thread)
                .whenComplete((collected, never) -> room.release());
    }

    @Override
    public CompletableFuture<Outcome<NodeDiagnostics>> collectFromVoter(int voterId, long timeoutMs) {
        return voters.collect(voterId, timeoutMs);
    }

    @Override
    public List<Integer> voterIds() {
        return List.copyOf(voters.addresses().keySet());
    }

    private CompletableFuture<Outcome<byte[]>> scrape() {
        MetricsEndpoint endpoint = metrics;
        if (endpoint == null) {
            return completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The node is still starting"));
        }
        return CompletableFuture.supplyAsync(() -> endpoint.scrape(Permissions.unrestricted(), thread), thread)
                .thenCompose(scraped -> scraped)
                .exceptionally(failure -> Outcome.refused(ErrorCode.UNKNOWN_SERVER_ERROR, reasonFor(failure)))
                .completeOnTimeout(
                        Outcome.refused(
                                ErrorCode.REQUEST_TIMED_OUT,
                                "The scrape took more than " + METRICS_TIMEOUT_SECONDS + " s"),
                        METRICS_TIMEOUT_SECONDS,
                        SECONDS);
    }

    private NodeDiagnostics assemble(Outcome<byte[]> scraped) {
        // Without a quorum, a restarted node's controller may have the metadata that its broker has not been sent.
        ClusterImage image = images.stream()
                .map(Supplier::get)
                .max(Comparator.comparingLong(ClusterImage::version))
                .orElse(ClusterImage.EMPTY);
        return NodeDiagnostics.newBuilder()
                .setNodeId(config.nodeId())
                .setClusterId(clusterId)
                .setVersion(Release.version())
                .addParts(part("node.txt", 1, this::describeNode))
                .addParts(part("settings.txt", 1, out -> SettingsReport.write(config, image, out)))
                .addParts(part("metadata.txt", 4, out -> MetadataReport.write(image, out)))
                .addParts(part("metrics.txt", 3, out -> writeMetrics(scraped, out)))
                .addParts(part("threads.txt", 1, JvmReport::writeThreads))
                .addParts(part("log.txt", 1, this::writeLog))
                .addParts(part("debug-log.txt", 1, out -> writeLines(RecentLog.BELOW_INFO.lines(), out)))
                .build();
    }

    private void describeNode(BoundedText out) {
        out.add("Node " + config.nodeId() + " of cluster " + clusterId + ", Millrace " + Release.version());
        out.add("Collected at " + Instant.now());
        states.forEach(state -> out.add(state.get()));
        out.add("Voters: " + VoterSets.format(voters.addresses()));
        JvmReport.writeProcess(out);
    }

    private static void writeMetrics(Outcome<byte[]> scraped, BoundedText out) {
        if (scraped.isOk()) {
            new String(scraped.value(), UTF_8).lines().forEach(out::add);
        } else {
            out.omit(scraped.message());
        }
    }

    private void writeLog(BoundedText out) {
        List<String> lines = RecentLog.INFO_AND_ABOVE.lines();
        if (lines.isEmpty()) {
            out.omit("No line is in memory: the node is embedded, or its log level lets none through");
        }
        writeLines(lines, out);
    }

    /** The log names paths and addresses that the node uses, which may have come from a config provider. */
    private void writeLines(List<String> lines, BoundedText out) {
        lines.stream().map(config::hideSecretsIn).forEach(out::add);
    }

    private static Part part(String name, int maxMebibytes, Consumer<BoundedText> writer) {
        var text = new BoundedText(maxMebibytes << 20);
        try {
            writer.accept(text);
        } catch (RuntimeException e) {
            text.omit(reasonFor(e));
        }
        return text.toPart(name);
    }

    private static String reasonFor(Throwable failure) {
        LOG.error("Cannot collect a part of the diagnostics", failure);
        return "Collecting it failed; the node's log says why";
    }
}
