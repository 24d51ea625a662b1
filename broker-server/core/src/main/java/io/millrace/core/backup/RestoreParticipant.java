package io.millrace.core.backup;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.backup.proto.RestoreQuery;
import io.millrace.core.backup.proto.RestoreReport;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.peer.PeerRpc;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreUrl;
import io.millrace.runtime.DeadlineTimer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This broker's part in a restore: it fills the partitions that it leads, and reports on them. It runs on one loop. */
public final class RestoreParticipant {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreParticipant.class);
    private static final PeerRpc<RestoreQuery, RestoreReport> REPORT =
            new PeerRpc<>(RestoreQuery.getDefaultInstance(), RestoreReport.getDefaultInstance());
    private static final int REPORT_TIMEOUT_MS = 5000;
    private static final long REVIEW_MS = 200;
    private static final long RETRY_MS = 1000;
    private static final int HEAP_PARTS = 16;
    private static final int MAX_READS = 8;

    private final BackupContext context;
    private final DeadlineTimer timer;
    private final ConcurrencyLimit reads;
    private final Map<PartitionId, PartitionRestorer> restorers = new TreeMap<>();
    private final Set<PartitionId> starting = new HashSet<>();
    private RestoreState restore = RestoreState.NONE;
    private @Nullable ObjectStore store;
    private @Nullable RestoreSource source;
    private long totalBytes;
    private boolean isLoading;
    private String problem = "";

    public RestoreParticipant(BackupContext context) {
        this.context = context;
        this.timer = new DeadlineTimer(context.loop(), this::review);
        long fitting = Runtime.getRuntime().maxMemory() / HEAP_PARTS / CutReader.CHUNK_BYTES;
        this.reads = new ConcurrencyLimit((int) Math.max(1, Math.min(MAX_READS, fitting)));
        context.peers()
                .register(
                        REPORT,
                        (scope, query) ->
                                CompletableFuture.supplyAsync(() -> Outcome.ok(report(query)), context.loop()));
    }

    /** Call it on any thread, when the image has changed. */
    public void onImage() {
        if (context.image().remote().restore().isRunning()) {
            context.loop().execute(() -> timer.checkWithin(0));
        }
    }

    public void close() {
        context.loop().execute(() -> {
            timer.close();
            switchTo(RestoreState.NONE);
        });
    }

    /** Null until it has been read. */
    @Nullable
    RestoreSource sourceOf(RestoreState wanted) {
        return wanted.id() == restore.id() ? source : null;
    }

    /** What holds the restore up, apart from single partitions; empty if nothing does. */
    void setProblem(String text) {
        problem = text;
    }

    /** The sum of all active brokers' reports. A broker that does not answer has finished nothing. Call it on the loop. */
    CompletableFuture<RestoreReport> reportOfAll(ClusterImage image) {
        var request = REPORT.request(queryFor(image), REPORT_TIMEOUT_MS);
        return Futures.values(image.brokers().stream()
                        .filter(RegisteredBroker::isActive)
                        .map(broker -> context.ask(broker.id(), request))
                        .toList())
                .thenApply(reports -> reports.stream()
                        .reduce(
                                RestoreReport.getDefaultInstance(),
                                (sum, one) -> RestoreReport.newBuilder()
                                        .setFinishedPartitions(
                                                sum.getFinishedPartitions() + one.getFinishedPartitions())
                                        .setCopiedBytes(sum.getCopiedBytes() + one.getCopiedBytes())
                                        .setTotalBytes(Math.max(sum.getTotalBytes(), one.getTotalBytes()))
                                        .setProblem(sum.getProblem().isEmpty() ? one.getProblem() : sum.getProblem())
                                        .build()));
    }

    private RestoreReport report(RestoreQuery query) {
        var report = RestoreReport.newBuilder();
        if (query.getRestoreId() == restore.id()) {
            ClusterImage image = context.image();
            dropStale(image);
            report.setTotalBytes(totalBytes).setProblem(problem);
            restorers.values().forEach(restorer -> restorer.addTo(report));
            if (!query.equals(queryFor(image))) {
                report.clearFinishedPartitions();
            }
        }
        return report.build();
    }

    private static RestoreQuery queryFor(ClusterImage image) {
        List<Partition> partitions = topicsOf(image.remote().restore(), image).stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
        return RestoreQuery.newBuilder()
                .setRestoreId(image.remote().restore().id())
                .setPartitions(partitions.size())
                .setLeaderEpochSum(
                        partitions.stream().mapToLong(Partition::leaderEpoch).sum())
                .build();
    }

    private void dropStale(ClusterImage image) {
        restorers.entrySet().removeIf(each -> {
            Partition partition = image.partition(each.getKey());
            return partition == null || each.getValue().isStale(partition.leaderEpoch());
        });
    }

    private void review() {
        ClusterImage image = context.image();
        RestoreState current = image.remote().restore();
        if (!current.isRunning() || current.id() != restore.id()) {
            switchTo(current.isRunning() ? current : RestoreState.NONE);
        }
        if (!restore.isRunning() || isLoading) {
            return;
        }
        if (source == null) {
            load();
            return;
        }
        dropStale(image);
        for (Topic topic : topicsOf(restore, image)) {
            for (int index = 0; index < topic.partitionCount(); index++) {
                if (topic.partitions().get(index).leader() == context.metadata().nodeId()) {
                    start(source, topic, index);
                }
            }
        }
        timer.checkWithin(REVIEW_MS);
    }

    /** Those that have not been deleted. */
    static List<Topic> topicsOf(RestoreState restore, ClusterImage image) {
        return restore.topicIds().stream()
                .flatMap(id -> Stream.ofNullable(image.topic(id)))
                .toList();
    }

    private void switchTo(RestoreState next) {
        if (store != null) {
            store.close();
        }
        restore = next;
        store = next.exists() ? context.storage().open(StoreUrl.parse(next.url())) : null;
        source = null;
        problem = "";
        restorers.clear();
    }

    private void load() {
        RestoreState wanted = restore;
        ObjectStore opened = requireNonNull(store);
        isLoading = true;
        context.follow(
                context.onStore(() -> RestoreSource.read(
                        opened, new RestoreSource.CutName(wanted.sourceClusterId(), wanted.cutId()))),
                outcome -> {
                    isLoading = false;
                    if (wanted.id() == restore.id()) {
                        onLoaded(outcome);
                    }
                    timer.set(outcome.isOk() ? 0 : RETRY_MS);
                });
    }

    private void onLoaded(Outcome<RestoreSource> outcome) {
        if (!outcome.isOk()) {
            if (problem.isEmpty()) {
                LOG.warn("Cannot read the cut to restore, and will try again: {}", outcome.message());
            }
            problem = "Broker " + context.metadata().nodeId() + ": " + outcome.message();
            return;
        }
        RestoreSource read = outcome.value();
        source = read;
        problem = "";
        totalBytes = topicsOf(restore, context.image()).stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> read.readerOf(topic.name(), index))
                        .filter(Objects::nonNull))
                .mapToLong(reader -> reader.bytesBelow(Long.MAX_VALUE))
                .sum();
    }

    private void start(RestoreSource from, Topic topic, int index) {
        var id = new PartitionId(topic.id(), index);
        CutReader reader = restorers.containsKey(id) ? null : from.readerOf(topic.name(), index);
        if (reader == null || !starting.add(id)) {
            return;
        }
        RestoreState wanted = restore;
        context.follow(
                LeaderHandle.<PartitionRestorer>call(context.replicas(), topic, index, -1, (handle, answer) -> {
                    var restorer = new PartitionRestorer(context.storage(), reads, handle, reader, wanted);
                    restorer.step();
                    answer.accept(Outcome.ok(restorer));
                }),
                started -> {
                    starting.remove(id);
                    if (started.isOk() && wanted.id() == restore.id()) {
                        restorers.put(id, started.value());
                    }
                });
    }
}
