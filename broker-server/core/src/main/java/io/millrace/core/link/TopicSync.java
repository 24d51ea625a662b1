package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.RegexCompiler;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.HeldTopic;
import io.millrace.metadata.proto.StoredTopic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Creates a link's topics here, and keeps their partitions and configs like the source's. It runs on one loop. */
final class TopicSync {
    private static final int TOPICS_PER_REQUEST = 200;
    private static final int TIMEOUT_MS = 10_000;
    private static final String HOLDS_RECORDS =
            "A topic of that name here already holds records, and stays as it is. Delete it to have it copied.";

    /** Kafka does not flag it as internal. */
    private static final String REMOTE_LOG_METADATA = "__remote_log_metadata";

    /** The source's topics that a link is for, in order of name. */
    record Selection(SourceMetadata metadata, List<PlannedTopic> topics) {}

    private final LinkContext context;
    private final Supplier<NodeConfig> config;
    private final Supplier<CompletableFuture<Void>> awaitBrokers;
    private final Supplier<UUID> newIds;

    TopicSync(
            LinkContext context,
            Supplier<NodeConfig> config,
            Supplier<CompletableFuture<Void>> awaitBrokers,
            Supplier<UUID> newIds) {
        this.context = context;
        this.config = config;
        this.awaitBrokers = awaitBrokers;
        this.newIds = newIds;
    }

    /** Changes nothing. The link need not exist yet. */
    CompletableFuture<Outcome<Selection>> plan(ClusterLink link, SourceClient source) {
        return context.then(
                awaitBrokers.get().thenComposeAsync(enough -> source.metadata(null), context.loop()), metadata -> {
                    if (metadata.clusterId().equals(context.metadata().clusterId())) {
                        return completedFuture(Outcome.refused(
                                ErrorCode.INCONSISTENT_CLUSTER_ID,
                                "The source is this cluster, or has the same cluster id."));
                    }
                    Predicate<String> matches = RegexCompiler.compile(
                                    link.settings().topicPattern())
                            .orElse(name -> false);
                    List<SourceTopic> chosen = metadata.topics().values().stream()
                            .filter(Outcome::isOk)
                            .map(Outcome::value)
                            .filter(topic -> mayBeCopied(topic)
                                    && matches.test(topic.name())
                                    && !link.promotedTopics().contains(topic.name()))
                            .sorted(Comparator.comparing(SourceTopic::name))
                            .toList();
                    var planned = new ArrayList<PlannedTopic>();
                    return context.then(
                            context.inTurn(
                                    Lists.partition(chosen, TOPICS_PER_REQUEST).iterator(),
                                    some -> describe(source, some, planned)),
                            done -> markConflicts(link, planned)
                                    .thenApply(marked -> marked.map(topics -> new Selection(metadata, topics))));
                });
    }

    /** Gives the topics, each with its problem if it has one. */
    CompletableFuture<Outcome<Selection>> run(ClusterLink link) {
        return context.then(plan(link, context.sources().of(link)), plan -> {
            var results = new ArrayList<PlannedTopic>();
            return context.inTurn(
                            Lists.partition(plan.topics(), TOPICS_PER_REQUEST).iterator(),
                            some -> Futures.map(some, topic -> apply(link, topic))
                                    .thenApply(applied -> {
                                        results.addAll(applied);
                                        return Done.OK;
                                    }))
                    .thenApply(done -> Outcome.ok(new Selection(plan.metadata(), results)));
        });
    }

    private static boolean mayBeCopied(SourceTopic topic) {
        return !topic.isInternal()
                && !TopicNames.isReserved(topic.name())
                && !topic.name().equals(REMOTE_LOG_METADATA)
                && TopicNames.check(topic.name()).isOk()
                && !topic.partitions().isEmpty();
    }

    private CompletableFuture<Outcome<Done>> describe(
            SourceClient source, List<SourceTopic> topics, List<PlannedTopic> planned) {
        return source.configs(topics.stream().map(SourceTopic::name).toList())
                .thenApply(outcome -> outcome.map(configs -> {
                    NodeConfig node = config.get();
                    var defaults = new HashMap<String, String>();
                    node.topicConfig(Map.of())
                            .entries()
                            .forEach(entry -> defaults.put(entry.name(), String.valueOf(entry.value())));
                    int brokers = (int) context.image().brokers().stream()
                            .filter(RegisteredBroker::takesReplicas)
                            .count();
                    for (int i = 0; i < topics.size(); i++) {
                        planned.add(PlannedTopic.of(topics.get(i), configs.get(i), defaults, node, brokers));
                    }
                    return Done.DONE;
                }));
    }

    /** A topic of the same name here is in the way, unless it is empty. An early client or an operator may have created it. */
    private CompletableFuture<Outcome<List<PlannedTopic>>> markConflicts(ClusterLink link, List<PlannedTopic> planned) {
        ClusterImage image = context.image();
        List<UUID> unlinked = planned.stream()
                .flatMap(topic -> Stream.ofNullable(image.topic(topic.name())))
                .map(Topic::id)
                .filter(id -> image.links().topic(id) == null)
                .toList();
        return LinkReports.onPartitions(context, link.id(), unlinked)
                .thenApply(outcome -> outcome.map(reports -> planned.stream()
                        .map(topic -> {
                            Topic own = image.topic(topic.name());
                            String conflict = own == null ? "" : conflictWith(link, own, image.links(), reports);
                            return conflict.isEmpty() ? topic : topic.withProblem(conflict);
                        })
                        .toList()));
    }

    private static String conflictWith(ClusterLink link, Topic own, LinkImage links, LinkReports reports) {
        LinkedTopic linked = links.topic(own.id());
        if (linked != null) {
            return linked.linkId() == link.id()
                    ? ""
                    : "The topic of that name here has come from another link, and stays as it is. Delete it to have it copied.";
        }
        if (reports.of(own).stream().anyMatch(report -> !report.getEmpty())) {
            return HOLDS_RECORDS;
        }
        return reports.all(own, CopyReport::getEmpty)
                ? ""
                : "A topic of that name exists here, and not all of its leaders have said whether it is empty.";
    }

    private CompletableFuture<PlannedTopic> apply(ClusterLink link, PlannedTopic planned) {
        if (!planned.problem().isEmpty()) {
            return completedFuture(planned);
        }
        Topic own = context.image().topic(planned.name());
        LinkedTopic linked = own == null ? null : context.image().links().topic(own.id());
        CompletableFuture<Outcome<Done>> applied;
        if (own == null) {
            applied = copy(link, request(planned));
        } else if (linked == null || linked.state() == LinkedTopic.State.REPLACING) {
            applied = replace(link, own.id(), planned);
        } else {
            // If the source's topic is another one by now, the partitions report that.
            boolean isBehind = linked.isCopy()
                    && linked.sourceTopicId().equals(planned.source().id())
                    && differs(own, planned);
            applied = isBehind ? copy(link, request(planned)) : completedFuture(Done.OK);
        }
        return applied.thenApply(outcome -> planned.withProblem(outcome.message()));
    }

    private static boolean differs(Topic own, PlannedTopic planned) {
        return own.partitionCount() < planned.source().partitions().size()
                || !Maps.filterKeys(own.configs(), key -> !LinkedTopic.isLocalConfig(key))
                        .equals(Maps.filterKeys(planned.configs(), key -> !LinkedTopic.isLocalConfig(key)));
    }

    /** Holds the topic's writes, so that it stays empty until the copy has taken its place. */
    private CompletableFuture<Outcome<Done>> replace(ClusterLink link, UUID topicId, PlannedTopic planned) {
        var hold = ChangeLink.Hold.newBuilder()
                .addItems(ChangeLink.Hold.Item.newBuilder()
                        .setTopicId(MetadataProtos.of(topicId))
                        .setSourceTopicId(MetadataProtos.of(planned.source().id())));
        return context.then(
                context.then(
                        context.change(link.id(), ChangeLink.newBuilder().setHold(hold), TIMEOUT_MS),
                        held -> LinkReports.onPartitions(context, link.id(), List.of(topicId))),
                reports -> {
                    Topic own = reports.image().topic(topicId);
                    LinkedTopic linked = reports.image().links().topic(topicId);
                    if (own == null || linked == null || linked.state() != LinkedTopic.State.REPLACING) {
                        return completedFuture(Done.OK);
                    }
                    HeldTopic held = LinkReports.heldTopic(own, linked.attempt());
                    if (reports.of(own).stream().anyMatch(report -> !report.getEmpty())) {
                        var release = ChangeLink.newBuilder()
                                .setRelease(ChangeLink.HeldTopics.newBuilder().addTopics(held));
                        return context.change(link.id(), release, TIMEOUT_MS)
                                .thenApply(released -> Outcome.refused(ErrorCode.TOPIC_ALREADY_EXISTS, HOLDS_RECORDS));
                    }
                    // A leader that has not seen the hold yet is asked again in the next round.
                    return reports.all(own, report -> report.getAttempt() == linked.attempt())
                            ? copy(link, request(planned).setReplaces(held))
                            : completedFuture(Done.OK);
                });
    }

    private ChangeLink.CopyTopic.Builder request(PlannedTopic planned) {
        return ChangeLink.CopyTopic.newBuilder()
                .setSourceTopicId(MetadataProtos.of(planned.source().id()))
                .setSourceEpoch(planned.source().highestEpoch())
                .setDefinition(CreateTopic.newBuilder()
                        .setTopic(StoredTopic.newBuilder()
                                .setId(MetadataProtos.of(newIds.get()))
                                .setName(planned.name())
                                .putAllConfigs(planned.configs()))
                        .setPartitions(planned.source().partitions().size())
                        .setReplicationFactor(planned.replicationFactor()));
    }

    private CompletableFuture<Outcome<Done>> copy(ClusterLink link, ChangeLink.CopyTopic.Builder request) {
        return context.change(link.id(), ChangeLink.newBuilder().setCopyTopic(request), TIMEOUT_MS)
                .thenApply(outcome -> outcome.and(Done.OK));
    }
}
