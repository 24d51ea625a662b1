package io.millrace.core.query;

import io.millrace.common.Outcome;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.share.ShareCounts;
import io.millrace.core.share.SharePartitionStats;
import io.millrace.core.share.ShareService;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.ShareLoad;
import io.millrace.core.survey.proto.SharePlaces;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;

/** What the share-partitions that this broker leads hold in memory. Thread-safe. */
final class LocalShareLoads {
    private static final int MAX_SUMS = 10_000;

    private final ShareService shares;
    private final MetadataCache metadata;
    private final CachedMeasurement<Measured> measurement;

    private record Measured(List<ShareLoad> partitions, ShareLoadSums sums) {}

    private record GroupTopic(String groupId, String topic) {}

    LocalShareLoads(ShareService shares, MetadataCache metadata, Executor worker) {
        this.shares = shares;
        this.metadata = metadata;
        this.measurement = new CachedMeasurement<>(
                () -> shares.stats().thenApplyAsync(stats -> Outcome.ok(measure(stats)), worker));
    }

    ShareCounts counts() {
        return shares.counts();
    }

    CompletableFuture<Outcome<ShareLoadSums>> sums() {
        return measurement.get().thenApply(measured -> measured.map(Measured::sums));
    }

    CompletableFuture<Outcome<List<ShareLoad>>> withProblems() {
        return current(load -> !load.getProblem().isEmpty());
    }

    /** A share-partition that is not loaded holds nothing, and gets zeros. */
    CompletableFuture<Outcome<List<ShareLoad>>> of(SharePlaces asked) {
        return current(load -> load.getGroup().equals(asked.getGroup()))
                .thenApply(outcome -> outcome.map(loads -> {
                    var loaded = new HashMap<Place, ShareLoad>();
                    loads.forEach(load -> loaded.put(load.getPlace(), load));
                    return asked.getPlacesList().stream()
                            .map(place -> loaded.getOrDefault(
                                    place,
                                    ShareLoad.newBuilder().setPlace(place).build()))
                            .toList();
                }));
    }

    private CompletableFuture<Outcome<List<ShareLoad>>> current(Predicate<ShareLoad> isWanted) {
        return measurement
                .getCurrent()
                .thenApply(outcome -> outcome.map(measured ->
                        measured.partitions().stream().filter(isWanted).toList()));
    }

    private Measured measure(List<SharePartitionStats> all) {
        ClusterImage image = metadata.image();
        var partitions = new ArrayList<ShareLoad>();
        for (SharePartitionStats stats : all) {
            Topic topic = image.topic(stats.partition().topicId());
            if (topic != null) {
                partitions.add(ShareLoad.newBuilder()
                        .setGroup(stats.groupId())
                        .setPlace(Place.newBuilder()
                                .setTopic(topic.name())
                                .setPartition(stats.partition().index()))
                        .setInFlight(stats.inFlight())
                        .setWaiting(stats.waiting())
                        .setDeadLettersPending(stats.deadLettersPending())
                        .setProblem(stats.problem())
                        .build());
            }
        }
        return new Measured(partitions, sum(partitions));
    }

    /** Sums with a problem have first claim on the bounds, since an alert rests on them. */
    static ShareLoadSums sum(List<ShareLoad> partitions) {
        var byTopic = new HashMap<GroupTopic, ShareLoadSums.Sum>();
        partitions.forEach(load -> byTopic.merge(
                new GroupTopic(load.getGroup(), load.getPlace().getTopic()),
                ShareLoadSums.Sum.of(load),
                ShareLoadSums.Sum::plus));
        var kept = new ArrayList<ShareLoadSums.Sum>();
        long chars = 0;
        for (ShareLoadSums.Sum sum : byTopic.values().stream()
                .sorted(Comparator.comparing((ShareLoadSums.Sum each) -> each.problems() == 0)
                        .thenComparing(ShareLoadSums.Sum::groupId)
                        .thenComparing(ShareLoadSums.Sum::topic))
                .toList()) {
            int ownChars = sum.groupId().length() + sum.topic().length();
            if (kept.size() < MAX_SUMS && chars + ownChars <= GroupLagCalculator.MAX_NAME_CHARS) {
                chars += ownChars;
                kept.add(sum);
            }
        }
        return new ShareLoadSums(kept, byTopic.size() - kept.size());
    }
}
