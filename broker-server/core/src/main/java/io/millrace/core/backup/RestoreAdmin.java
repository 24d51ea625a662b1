package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.backup.RestoreSource.CutName;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.BeginRestore;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.EndRestore;
import io.millrace.metadata.proto.StoredTopic;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreUrl;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.pcollections.TreePSet;

/** Starts, describes and ends restores. Each operation checks the caller's ACLs. Thread-safe. */
public final class RestoreAdmin {
    /** Room for the producers that the source gave ids to after its cut, and that may still be running. */
    private static final long LATER_PRODUCER_IDS = 1_000_000_000;

    private static final int MAX_CHOSEN_TOPICS = 10_000;

    /** They name the source's brokers. */
    private static final Set<String> THROTTLES =
            Set.of("leader.replication.throttled.replicas", "follower.replication.throttled.replicas");

    private static final String TIERED = "remote.storage.enable";

    /**
     * What to restore.
     *
     * @param topics empty for the whole cluster
     * @param atMs the latest cut up to this time is restored
     */
    public record RestoreSpec(String url, List<String> topics, long atMs) {}

    /** The problem is what holds the restore up, or empty. */
    public record RestoreStatus(
            RestoreState state,
            int partitions,
            int finishedPartitions,
            long copiedBytes,
            long totalBytes,
            String problem) {}

    private final BackupContext context;
    private final RestoreParticipant participant;
    private final Supplier<CompletableFuture<Void>> awaitBrokers;
    private final Supplier<UUID> newIds;

    /** {@code awaitBrokers} waits for brokers that have started together to register */
    public RestoreAdmin(
            BackupContext context,
            RestoreParticipant participant,
            Supplier<CompletableFuture<Void>> awaitBrokers,
            Supplier<UUID> newIds) {
        this.context = context;
        this.participant = participant;
        this.awaitBrokers = awaitBrokers;
        this.newIds = newIds;
    }

    /** The ids of the cuts in any store, oldest first. It uses the broker's credentials, so it needs what a restore needs. */
    public CompletableFuture<Outcome<List<Long>>> listCuts(Permissions permissions, String url) {
        return permissions
                .toAlterCluster()
                .and(parse(url))
                .then(() -> context.onStore(() -> {
                    try (ObjectStore store = context.storage().open(StoreUrl.parse(url))) {
                        return RestoreSource.cutsIn(store).stream()
                                .map(CutName::id)
                                .toList();
                    }
                }));
    }

    /** Gives the restore that is known already, if that is the same one. */
    public CompletableFuture<Outcome<RestoreStatus>> start(Permissions permissions, RestoreSpec wanted, int timeoutMs) {
        Outcome<StoreUrl> url = permissions
                .toAlterCluster()
                .and(FeatureGate.OBJECT_STORE.check(context.image().features()))
                .and(checkTopics(wanted.topics()))
                .and(parse(wanted.url()));
        return permissions
                .auditOnCluster("Restore")
                .with(line -> line.add("url", wanted.url()))
                .record(url.then(() -> context.then(
                        context.controller().currentImage(timeoutMs),
                        image -> startUnlessKnown(url.value(), wanted, image, timeoutMs))));
    }

    public CompletableFuture<Outcome<RestoreStatus>> describe(Permissions permissions) {
        return context.then(completedFuture(permissions.toDescribeCluster()), allowed -> status());
    }

    /** Forgets a restore. If it is not complete, that deletes its topics, and needs {@code cancels}. */
    public CompletableFuture<Outcome<Done>> end(Permissions permissions, long id, boolean cancels, int timeoutMs) {
        return permissions
                .auditOnCluster("EndRestore")
                .with(line -> line.add("cancel", cancels))
                .record(permissions
                        .toAlterCluster()
                        .then(() -> context.then(context.controller().currentImage(timeoutMs), image -> {
                            RestoreState known = image.remote().restore();
                            return known.isRunning() && known.id() == id && !cancels
                                    ? completedFuture(invalid("The restore is not complete."))
                                    : context.controller()
                                            .execute(
                                                    Call.newBuilder()
                                                            .setEndRestore(EndRestore.newBuilder()
                                                                    .setId(id)),
                                                    timeoutMs);
                        })));
    }

    private CompletableFuture<Outcome<RestoreStatus>> startUnlessKnown(
            StoreUrl url, RestoreSpec wanted, ClusterImage image, int timeoutMs) {
        List<String> chosen = List.copyOf(new TreeSet<>(wanted.topics()));
        RestoreState known = image.remote().restore();
        boolean isSameChoice = known.url().equals(url.toString())
                && known.chosenTopics().equals(chosen)
                && RestoreParticipant.topicsOf(known, image).size()
                        == known.topicIds().size();
        if (isSameChoice && wanted.atMs() == Long.MAX_VALUE) {
            return status();
        }
        CompletableFuture<Outcome<Done>> begun = context.then(
                context.onStore(() -> find(url, wanted.atMs())).thenApply(found -> found.flatMap(name -> name)),
                name -> isSameChoice && known.cutId() == name.id()
                        ? completedFuture(Done.OK)
                        : context.then(
                                awaitBrokers.get().thenCompose(enough -> context.onStore(() -> read(url, name))),
                                cut -> begin(url, name, cut, chosen, timeoutMs)));
        return context.then(begun, done -> status());
    }

    private Outcome<CutName> find(StoreUrl url, long atMs) throws IOException {
        List<CutName> cuts;
        try (ObjectStore store = context.storage().open(url)) {
            cuts = RestoreSource.cutsIn(store);
        }
        return cuts.stream()
                .filter(cut -> cut.id() <= atMs)
                .reduce((older, newer) -> newer)
                .map(Outcome::ok)
                .orElseGet(() -> Outcome.refused(
                        ErrorCode.RESOURCE_NOT_FOUND,
                        cuts.isEmpty()
                                ? url
                                        + " has no backup. Give the remote.storage.url of a cluster that had backup.enable=true."
                                : "The earliest cut in " + url + " is of "
                                        + Instant.ofEpochMilli(cuts.get(0).id()) + "."));
    }

    private ClusterImage read(StoreUrl url, CutName name) throws IOException {
        try (ObjectStore store = context.storage().open(url)) {
            return RestoreSource.read(store, name).image();
        }
    }

    private CompletableFuture<Outcome<Done>> begin(
            StoreUrl url, CutName name, ClusterImage cut, List<String> chosen, int timeoutMs) {
        for (String topic : chosen) {
            if (cut.topic(topic) == null) {
                return completedFuture(Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        "The cut of " + Instant.ofEpochMilli(name.id()) + " has no topic '" + topic + "'."));
            }
        }
        var restore = new RestoreState(
                context.storage().newNonce(),
                url.toString(),
                name.clusterId(),
                name.id(),
                chosen,
                0,
                TreePSet.empty(),
                false);
        var request = BeginRestore.newBuilder()
                .setRestore(RemoteCodec.store(restore))
                .setProducerIds(cut.nextProducerId() + LATER_PRODUCER_IDS);
        int brokers = (int) context.image().brokers().stream()
                .filter(RegisteredBroker::takesReplicas)
                .count();
        Set<String> wanted = Set.copyOf(chosen);
        cut.topics().stream()
                .filter(topic ->
                        chosen.isEmpty() ? !TopicNames.isInternal(topic.name()) : wanted.contains(topic.name()))
                .forEach(topic -> request.addTopics(definitionOf(topic, brokers)));
        return context.controller().execute(Call.newBuilder().setBeginRestore(request), timeoutMs);
    }

    private CreateTopic.Builder definitionOf(Topic topic, int brokers) {
        var configs = new TreeMap<>(topic.configs());
        configs.keySet().removeAll(THROTTLES);
        if (RemoteSettings.url(context.config().get()).isEmpty()) {
            configs.remove(TIERED);
        }
        return CreateTopic.newBuilder()
                .setTopic(StoredTopic.newBuilder()
                        .setId(MetadataProtos.of(newIds.get()))
                        .setName(topic.name())
                        .putAllConfigs(configs))
                .setPartitions(topic.partitionCount())
                .setReplicationFactor(Math.max(1, Math.min(brokers, topic.replicationFactor())));
    }

    private CompletableFuture<Outcome<RestoreStatus>> status() {
        ClusterImage image = context.image();
        RestoreState restore = image.remote().restore();
        int partitions = RestoreParticipant.topicsOf(restore, image).stream()
                .mapToInt(Topic::partitionCount)
                .sum();
        return restore.isRunning()
                ? participant
                        .reportOfAll(image)
                        .thenApply(report -> Outcome.ok(new RestoreStatus(
                                restore,
                                partitions,
                                report.getFinishedPartitions(),
                                report.getCopiedBytes(),
                                report.getTotalBytes(),
                                report.getProblem())))
                : completedFuture(Outcome.ok(new RestoreStatus(restore, partitions, partitions, 0, 0, "")));
    }

    private static Outcome<Done> checkTopics(List<String> topics) {
        if (topics.size() > MAX_CHOSEN_TOPICS) {
            return invalid("Choose at most " + MAX_CHOSEN_TOPICS + " topics.");
        }
        return topics.stream()
                .map(name -> TopicNames.isInternal(name)
                        ? RestoreAdmin.<Done>invalid(
                                name + " cannot be chosen. Groups' offsets come with their topics.")
                        : TopicNames.check(name).and(Done.OK))
                .reduce(Done.OK, Outcome::and);
    }

    private static Outcome<StoreUrl> parse(String url) {
        try {
            return Outcome.ok(StoreUrl.parse(url));
        } catch (IllegalArgumentException e) {
            return invalid(Text.quote(url) + " is not " + StoreUrl.FORMS + ".");
        }
    }

    private static <T> Outcome<T> invalid(String message) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, message);
    }
}
