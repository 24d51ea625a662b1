package io.millrace.core.query;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.MoreExecutors;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.NodeResources;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Places;
import io.millrace.core.survey.proto.Question;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.core.survey.proto.RecordTime;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.Totals;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.LogIntegrity;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Asks leaders and coordinators, wherever they are, and answers other brokers' surveys. What a broker does not answer in
 * time is left out. It checks no rights. Thread-safe.
 */
public final class ClusterQueries {
    private static final Question.Nothing NOTHING = Question.Nothing.getDefaultInstance();

    private final BrokerServer core;
    private final PeerQueryClient peerQueryClient;
    private final LocalLogQueries logs;
    private final RecordPageReader pages;
    private final CachedMeasurement<GroupLags> ownGroups;
    private final CachedMeasurement<NodeResources> resources;

    private CompletableFuture<Map<Integer, Outcome<GroupLags>>> allGroups = completedFuture(Map.of());

    /** Takes one thread of the I/O pool at most, so that flushes never wait for a survey. */
    private final Executor worker;

    public ClusterQueries(BrokerServer core, PeerQueryClient peerQueryClient) {
        this.core = core;
        this.peerQueryClient = peerQueryClient;
        worker = MoreExecutors.newSequentialExecutor(core.ioPool());
        logs = new LocalLogQueries(core, worker);
        pages = new RecordPageReader(core, worker);
        var lags = new GroupLagCalculator(this, core, worker);
        ownGroups = new CachedMeasurement<>(() -> core.groups()
                .progress()
                .thenComposeAsync(groups -> groups.then(() -> lags.measure(groups.value())), worker));
        resources = new CachedMeasurement<>(() -> core.nodeResources().thenApply(Outcome::ok));
    }

    /** The offsets of the places play no part. */
    public CompletableFuture<Map<TopicPartition, Span>> spans(Collection<Place> partitions) {
        return askLeaders(partitions, Question.Builder::setSpans)
                .thenApplyAsync(
                        answers -> answers.stream()
                                .flatMap(answer -> answer.getSpansList().stream())
                                .collect(toMap(
                                        span -> new TopicPartition(span.getTopic(), span.getPartition()),
                                        span -> span,
                                        (first, repeated) -> first)),
                        worker);
    }

    /** The timestamp of the next record at each place that has one. */
    public CompletableFuture<Map<Place, Long>> times(Collection<Place> places) {
        return askLeaders(places, Question.Builder::setTimes)
                .thenApplyAsync(
                        answers -> answers.stream()
                                .flatMap(answer -> answer.getTimesList().stream())
                                .collect(
                                        toMap(RecordTime::getPlace, RecordTime::getTimeMs, (first, repeated) -> first)),
                        worker);
    }

    public CompletableFuture<Outcome<RecordPage>> page(Browse browse) {
        int leader = leaderOf(browse.getFrom(), core.image());
        return leader == Partition.NO_LEADER
                ? completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The partition has no leader."))
                : ask(leader, Question.newBuilder().setPage(browse)).thenApply(answer -> answer.map(Answer::getPage));
    }

    /** Of the groups that this broker coordinates. */
    public CompletableFuture<Outcome<GroupLags>> ownGroups() {
        return ownGroups.get();
    }

    /** By coordinator. Those who ask together share the answers, which can be large. */
    public synchronized CompletableFuture<Map<Integer, Outcome<GroupLags>>> groups() {
        if (allGroups.isDone()) {
            allGroups = askCoordinators();
        }
        return allGroups.copy();
    }

    private CompletableFuture<Map<Integer, Outcome<GroupLags>>> askCoordinators() {
        Topic topic = core.image().topic(InternalTopic.GROUPS);
        Stream<Integer> coordinators =
                topic == null ? Stream.empty() : topic.partitions().stream().map(Partition::leader);
        return askEach(coordinators, Question.newBuilder().setGroups(NOTHING), Answer::getGroups);
    }

    public CompletableFuture<Outcome<GroupDetail>> group(String id) {
        Topic topic = core.image().topic(InternalTopic.GROUPS);
        if (topic == null) {
            return completedFuture(Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "There is no such group."));
        }
        int coordinator =
                topic.partitions().get(InternalTopic.partitionFor(id, topic)).leader();
        return ask(coordinator, Question.newBuilder().setGroup(id)).thenApply(answer -> answer.map(Answer::getGroup));
    }

    /** By active broker. */
    public CompletableFuture<Map<Integer, Outcome<Totals>>> totals() {
        return askEach(
                core.image().brokers().stream()
                        .filter(RegisteredBroker::isActive)
                        .map(RegisteredBroker::id),
                Question.newBuilder().setTotals(NOTHING),
                Answer::getTotals);
    }

    /** From this broker's own partitions and groups. */
    public CompletableFuture<Outcome<Answer>> answer(Question question) {
        Answer.Builder answer = Answer.newBuilder();
        CompletableFuture<Outcome<Answer.Builder>> filled = switch (question.getAboutCase()) {
            case SPANS -> logs.spans(question.getSpans()).thenApply(spans -> Outcome.ok(answer.addAllSpans(spans)));
            case TIMES -> logs.times(question.getTimes()).thenApply(times -> Outcome.ok(answer.addAllTimes(times)));
            case PAGE -> pages.read(question.getPage()).thenApply(page -> page.map(answer::setPage));
            case GROUPS -> ownGroups.getCurrent().thenApply(groups -> groups.map(answer::setGroups));
            case GROUP ->
                GroupDetails.of(question.getGroup(), core, worker).thenApply(group -> group.map(answer::setGroup));
            case TOTALS -> resources.get().thenApply(measured -> Outcome.ok(answer.setTotals(ownTotals(measured))));
            case ABOUT_NOT_SET ->
                completedFuture(Outcome.refused(
                        ErrorCode.UNSUPPORTED_VERSION, "Broker " + core.nodeId() + " does not know this question."));
        };
        return filled.thenApply(outcome -> outcome.map(Answer.Builder::build));
    }

    private Totals ownTotals(Outcome<NodeResources> measured) {
        BrokerStats stats = core.stats();
        LogIntegrity integrity = core.logDirUsage().integrity();
        var totals = Totals.newBuilder()
                .setDamagedReplicas(integrity.damagedReplicas().size())
                .setLostOffsets(integrity.lostOffsets())
                .setRecordsIn(stats.recordsIn())
                .setBytesIn(stats.bytesIn())
                .setBytesOut(stats.bytesOut())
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

    private CompletableFuture<List<Answer>> askLeaders(
            Collection<Place> places, BiFunction<Question.Builder, Places, Question.Builder> about) {
        ClusterImage image = core.image();
        var byLeader = new HashMap<Integer, Places.Builder>();
        places.forEach(place -> byLeader.computeIfAbsent(leaderOf(place, image), id -> Places.newBuilder())
                .addPlaces(place));
        return Waits.forValues(byLeader.entrySet().stream()
                .map(own -> ask(
                        own.getKey(),
                        about.apply(Question.newBuilder(), own.getValue().build())))
                .toList());
    }

    private <T> CompletableFuture<Map<Integer, Outcome<T>>> askEach(
            Stream<Integer> brokerIds, Question.Builder question, Function<Answer, T> part) {
        var answers = new TreeMap<Integer, CompletableFuture<Outcome<Answer>>>();
        brokerIds.distinct().forEach(id -> answers.put(id, ask(id, question)));
        return Waits.forAll(answers.values())
                .thenApply(done -> new TreeMap<>(
                        Maps.transformValues(answers, answer -> answer.join().map(part))));
    }

    private CompletableFuture<Outcome<Answer>> ask(int brokerId, Question.Builder question) {
        if (brokerId == Partition.NO_LEADER) {
            return completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "A partition has no leader."));
        }
        return brokerId == core.nodeId() ? answer(question.build()) : peerQueryClient.ask(brokerId, question.build());
    }

    private static int leaderOf(Place place, ClusterImage image) {
        Topic topic = image.topic(place.getTopic());
        Partition partition = topic == null ? null : topic.partition(place.getPartition());
        return partition == null ? Partition.NO_LEADER : partition.leader();
    }
}
