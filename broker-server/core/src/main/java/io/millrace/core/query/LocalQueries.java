package io.millrace.core.query;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.health.StoreStatus;
import io.millrace.core.stats.NodeResources;
import io.millrace.core.stats.Traffic;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Question;
import io.millrace.core.survey.proto.Totals;
import io.millrace.replication.LogIntegrity;
import io.millrace.storage.io.DiskSpace;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Answers the questions of {@link ClusterQueries} from this broker's own partitions and groups. Thread-safe. */
final class LocalQueries {
    private final QuerySources sources;
    private final Executor worker;
    private final LocalLogQueries logs;
    private final RecordPageReader pages;
    private final LocalShareLoads shares;
    private final CachedMeasurement<GroupLags> ownGroups;
    private final CachedMeasurement<NodeResources> resources;

    LocalQueries(QuerySources sources, GroupLagCalculator lags, Executor worker) {
        this.sources = sources;
        this.worker = worker;
        logs = new LocalLogQueries(sources.metadata(), sources.offsets(), worker);
        pages = new RecordPageReader(sources.metadata(), sources.offsets(), sources.fetch(), worker);
        shares = new LocalShareLoads(sources.shares(), sources.metadata(), worker);
        ownGroups = new CachedMeasurement<>(() -> sources.groups()
                .progress()
                .thenComposeAsync(groups -> groups.then(() -> lags.measure(groups.value())), worker));
        resources = new CachedMeasurement<>(() -> sources.resources().get().thenApply(Outcome::ok));
    }

    CompletableFuture<Outcome<GroupLags>> groups() {
        return ownGroups.get();
    }

    LocalShareLoads shares() {
        return shares;
    }

    CompletableFuture<Outcome<Answer>> answer(Question question) {
        Answer.Builder answer = Answer.newBuilder();
        CompletableFuture<Outcome<Answer.Builder>> filled = switch (question.getAboutCase()) {
            case SPANS -> logs.spans(question.getSpans()).thenApply(spans -> Outcome.ok(answer.addAllSpans(spans)));
            case TIMES -> logs.times(question.getTimes()).thenApply(times -> Outcome.ok(answer.addAllTimes(times)));
            case PAGE -> pages.read(question.getPage()).thenApply(page -> page.map(answer::setPage));
            case GROUPS -> ownGroups.getCurrent().thenApply(groups -> groups.map(answer::setGroups));
            case GROUP ->
                GroupDetails.of(question.getGroup(), sources.groups(), sources.metadata(), worker)
                        .thenApply(group -> group.map(answer::setGroup));
            case SHARE_LOADS ->
                shares.of(question.getShareLoads()).thenApply(loads -> loads.map(answer::addAllShareLoads));
            case TOTALS ->
                resources
                        .get()
                        .thenCombine(
                                sources.store().get(),
                                (measured, store) -> Outcome.ok(answer.setTotals(ownTotals(measured, store))));
            case ABOUT_NOT_SET ->
                completedFuture(Outcome.refused(
                        ErrorCode.UNSUPPORTED_VERSION,
                        "Broker " + sources.metadata().nodeId() + " does not know this question."));
        };
        return filled.thenApply(outcome -> outcome.map(Answer.Builder::build));
    }

    private Totals ownTotals(Outcome<NodeResources> measured, StoreStatus store) {
        Traffic traffic = sources.stats().topics().total();
        LogIntegrity integrity = sources.integrity().get();
        var totals = Totals.newBuilder()
                .setDamagedReplicas(integrity.damagedReplicas().size())
                .setLostOffsets(integrity.lostOffsets())
                .setUploadLagBytes(store.knownLag().bytes())
                .setUploadLagMs(store.knownLag().ageMs())
                .setStoreProblem(store.problem().isEmpty() ? store.knownLag().problem() : store.problem())
                .setBackupOverdue(store.isBackupOverdue())
                .setRecordsIn(traffic.producedRecords())
                .setBytesIn(traffic.producedBytes())
                .setBytesOut(traffic.fetchedBytes())
                .setClockMs(Math.floorMod(System.nanoTime() / 1_000_000, 1L << 48));
        Collection<Outcome<DiskSpace>> disks =
                measured.map(NodeResources::disks).orElse(Map.of()).values();
        totals.setFailedDirectories(
                (int) disks.stream().filter(disk -> !disk.isOk()).count());
        disks.stream()
                .filter(Outcome::isOk)
                .map(Outcome::value)
                .max(Comparator.comparingDouble(
                        disk -> disk.usedBytes() / (disk.usedBytes() + disk.usableBytes() + 1.0)))
                .ifPresent(fullest ->
                        totals.setDiskUsedBytes(fullest.usedBytes()).setDiskUsableBytes(fullest.usableBytes()));
        return totals.build();
    }
}
