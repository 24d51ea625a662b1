package io.millrace.http.console;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.BrokerCore;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which broker holds what, and what is on its way elsewhere. */
final class ReplicaViews {
    private static final int PARTITIONS_PER_PAGE = 200;
    private static final int MOVES_PER_PAGE = 100;

    /** Whether it is active is null while the image may be out of date. */
    record Column(int id, @Nullable Boolean active) {}

    record ReplicaMap(List<Column> brokers, Slice<Placement> partitions) {}

    record Moving(Placement placement, List<Integer> from, List<Integer> to, String cause) {}

    private record Spot(Topic topic, int index) {
        Partition partition() {
            return topic.partitions().get(index);
        }
    }

    private final BrokerCore core;

    ReplicaViews(BrokerCore core) {
        this.core = core;
    }

    CompletableFuture<Outcome<ReplicaMap>> map(Query query) {
        ClusterImage image = core.image();
        boolean onlyTroubled = query.has("troubled");
        boolean isStale = core.isImageStale();
        List<Spot> spots = spots(
                image,
                query,
                partition -> !onlyTroubled || Placement.Health.of(partition, isStale) != Placement.Health.HEALTHY);
        Slice<Placement> page = Slice.of(spots, PARTITIONS_PER_PAGE, query)
                .map(spot -> Placement.of(spot.topic(), spot.index(), isStale));
        // A partition may still name a broker that has been unregistered.
        List<Column> brokers = Stream.concat(
                        image.brokers().stream().map(Broker::id),
                        page.rows().stream().flatMap(row -> row.replicas().stream()))
                .distinct()
                .sorted()
                .map(id -> new Column(id, isStale ? null : image.isActive(id)))
                .toList();
        return completedFuture(Outcome.ok(new ReplicaMap(brokers, page)));
    }

    CompletableFuture<Outcome<Slice<Moving>>> moves(Query query) {
        return completedFuture(query.rights()
                .onCluster(DESCRIBE)
                .map(allowed -> Slice.of(
                                spots(core.image(), query, partition -> partition.move() != null),
                                MOVES_PER_PAGE,
                                query)
                        .map(this::moving)));
    }

    private Moving moving(Spot spot) {
        Move move = requireNonNull(spot.partition().move());
        return new Moving(
                Placement.of(spot.topic(), spot.index(), core.isImageStale()),
                move.origin(),
                move.target(),
                move.cause().inWords());
    }

    private static List<Spot> spots(ClusterImage image, Query query, Predicate<Partition> isWanted) {
        return TopicViews.found(image, query).stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount()).mapToObj(index -> new Spot(topic, index)))
                .filter(spot -> isWanted.test(spot.partition()))
                .toList();
    }
}
