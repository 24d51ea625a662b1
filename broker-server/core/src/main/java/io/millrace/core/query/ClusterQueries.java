package io.millrace.core.query;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.MoreExecutors;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.share.ShareCounts;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Places;
import io.millrace.core.survey.proto.Question;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.core.survey.proto.RecordTime;
import io.millrace.core.survey.proto.ShareLoad;
import io.millrace.core.survey.proto.SharePlaces;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.Totals;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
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
 * Queries leaders and coordinators on all brokers, for the metrics and the console. What a broker does not answer in
 * time is left out. It checks no ACLs. Thread-safe.
 */
public final class ClusterQueries {
    private static final Question.Nothing NOTHING = Question.Nothing.getDefaultInstance();
    private static final PeerRpc<Question, Answer> QUERY =
            new PeerRpc<>(Question.getDefaultInstance(), Answer.getDefaultInstance());
    private static final int TIMEOUT_MS = 2_000;

    private final MetadataCache metadata;
    private final PeerNetwork peers;
    private final Loop loop;
    private final LocalQueries local;

    /** Takes one thread of the I/O pool at most, so that flushes never wait for a query. */
    private final Executor worker;

    private CompletableFuture<Map<Integer, Outcome<GroupLags>>> allGroups = completedFuture(Map.of());

    /** @param loop the shard from which other brokers are called */
    public ClusterQueries(QuerySources sources, PeerNetwork peers, Loop loop, Executor ioPool) {
        this.metadata = sources.metadata();
        this.peers = peers;
        this.loop = loop;
        this.worker = MoreExecutors.newSequentialExecutor(ioPool);
        this.local = new LocalQueries(sources, new GroupLagCalculator(this, metadata, worker), worker);
        peers.register(QUERY, (scope, question) -> local.answer(question));
    }

    /** Each partition's log start offset, high watermark and size. The offsets in the places are ignored. */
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
        int leader = leaderOf(browse.getFrom(), metadata.image());
        return leader == Partition.NO_LEADER
                ? completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The partition has no leader."))
                : ask(leader, Question.newBuilder().setPage(browse)).thenApply(answer -> answer.map(Answer::getPage));
    }

    /** Of the groups that this broker coordinates. */
    public CompletableFuture<Outcome<GroupLags>> ownGroups() {
        return local.groups();
    }

    /** By coordinator. Those who ask together share the answers, which can be large. */
    public synchronized CompletableFuture<Map<Integer, Outcome<GroupLags>>> groups() {
        if (allGroups.isDone()) {
            allGroups = askCoordinators();
        }
        return allGroups.copy();
    }

    private CompletableFuture<Map<Integer, Outcome<GroupLags>>> askCoordinators() {
        Topic topic = metadata.image().topic(InternalTopic.GROUPS);
        Stream<Integer> coordinators =
                topic == null ? Stream.empty() : topic.partitions().stream().map(Partition::leader);
        return askEach(coordinators, Question.newBuilder().setGroups(NOTHING), Answer::getGroups);
    }

    public CompletableFuture<Outcome<GroupDetail>> group(String id) {
        Topic topic = metadata.image().topic(InternalTopic.GROUPS);
        if (topic == null) {
            return completedFuture(Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "There is no such group."));
        }
        int coordinator =
                topic.partitions().get(InternalTopic.partitionFor(id, topic)).leader();
        return ask(coordinator, Question.newBuilder().setGroup(id)).thenApply(answer -> answer.map(Answer::getGroup));
    }

    /** What the leaders hold of a share group's partitions. The places must have no offset. */
    public CompletableFuture<List<ShareLoad>> shareLoads(String groupId, Collection<Place> partitions) {
        return askLeaders(
                        partitions,
                        (question, own) -> question.setShareLoads(
                                SharePlaces.newBuilder().setGroup(groupId).addAllPlaces(own.getPlacesList())))
                .thenApplyAsync(
                        answers -> answers.stream()
                                .flatMap(answer -> answer.getShareLoadsList().stream())
                                .toList(),
                        worker);
    }

    /** Of the share-partitions that this broker leads. */
    public CompletableFuture<Outcome<ShareLoadSums>> ownShareLoads() {
        return local.shares().sums();
    }

    /** The share-partitions that this broker leads, and that have a problem. */
    public CompletableFuture<Outcome<List<ShareLoad>>> ownShareProblems() {
        return local.shares().withProblems();
    }

    public ShareCounts ownShareCounts() {
        return local.shares().counts();
    }

    /** By active broker. */
    public CompletableFuture<Map<Integer, Outcome<Totals>>> totals() {
        return askEach(
                metadata.image().brokers().stream()
                        .filter(RegisteredBroker::isActive)
                        .map(RegisteredBroker::id),
                Question.newBuilder().setTotals(NOTHING),
                Answer::getTotals);
    }

    private CompletableFuture<List<Answer>> askLeaders(
            Collection<Place> places, BiFunction<Question.Builder, Places, Question.Builder> about) {
        ClusterImage image = metadata.image();
        var byLeader = new HashMap<Integer, Places.Builder>();
        places.forEach(place -> byLeader.computeIfAbsent(leaderOf(place, image), id -> Places.newBuilder())
                .addPlaces(place));
        return Futures.values(byLeader.entrySet().stream()
                .map(own -> ask(
                        own.getKey(),
                        about.apply(Question.newBuilder(), own.getValue().build())))
                .toList());
    }

    private <T> CompletableFuture<Map<Integer, Outcome<T>>> askEach(
            Stream<Integer> brokerIds, Question.Builder question, Function<Answer, T> part) {
        var answers = new TreeMap<Integer, CompletableFuture<Outcome<Answer>>>();
        brokerIds.distinct().forEach(id -> answers.put(id, ask(id, question)));
        return Futures.whenAll(answers.values())
                .thenApply(done -> new TreeMap<>(
                        Maps.transformValues(answers, answer -> answer.join().map(part))));
    }

    private CompletableFuture<Outcome<Answer>> ask(int brokerId, Question.Builder question) {
        if (brokerId == Partition.NO_LEADER) {
            return completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "A partition has no leader."));
        }
        if (brokerId == metadata.nodeId()) {
            return local.answer(question.build());
        }
        if (!metadata.image().isActive(brokerId)) {
            return completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Broker " + brokerId + " is down"));
        }
        PeerRequest<Question, Answer> request = QUERY.request(question.build(), TIMEOUT_MS);
        return CompletableFuture.supplyAsync(
                        () -> peers.call(
                                peers.backgroundScope(loop),
                                brokerId,
                                request,
                                () -> metadata.image().isActive(brokerId)),
                        loop)
                .thenCompose(sent -> sent);
    }

    private static int leaderOf(Place place, ClusterImage image) {
        Topic topic = image.topic(place.getTopic());
        Partition partition = topic == null ? null : topic.partition(place.getPartition());
        return partition == null ? Partition.NO_LEADER : partition.leader();
    }
}
