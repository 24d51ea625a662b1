package io.millrace.http.console;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RegisteredBroker;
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

    record ReplicaMap(List<Column> brokers, Page<PartitionPlacement> partitions) {}

    record Moving(PartitionPlacement placement, List<Integer> from, List<Integer> to, String cause) {}

    private record PartitionRef(Topic topic, int index) {
        Partition partition() {
            return topic.partitions().get(index);
        }
    }

    private final BrokerServer core;

    ReplicaViews(BrokerServer core) {
        this.core = core;
    }

    CompletableFuture<Outcome<ReplicaMap>> map(ViewRequest viewRequest) {
        ClusterImage image = core.image();
        boolean onlyTroubled = viewRequest.has("troubled");
        boolean isStale = core.isImageStale();
        List<PartitionRef> partitionRefs = partitionRefs(
                image,
                viewRequest,
                partition -> !onlyTroubled
                        || PartitionPlacement.Health.of(partition, isStale) != PartitionPlacement.Health.HEALTHY);
        Page<PartitionPlacement> page = Page.of(partitionRefs, PARTITIONS_PER_PAGE, viewRequest)
                .map(partitionRef -> PartitionPlacement.of(partitionRef.topic(), partitionRef.index(), isStale));
        // A partition may still name a broker that has been unregistered.
        List<Column> brokers = Stream.concat(
                        image.brokers().stream().map(RegisteredBroker::id),
                        page.rows().stream().flatMap(row -> row.replicas().stream()))
                .distinct()
                .sorted()
                .map(id -> new Column(id, isStale ? null : image.isActive(id)))
                .toList();
        return completedFuture(Outcome.ok(new ReplicaMap(brokers, page)));
    }

    CompletableFuture<Outcome<Page<Moving>>> moves(ViewRequest viewRequest) {
        return completedFuture(viewRequest
                .permissions()
                .onCluster(DESCRIBE)
                .map(allowed -> Page.of(
                                partitionRefs(core.image(), viewRequest, partition -> partition.reassignment() != null),
                                MOVES_PER_PAGE,
                                viewRequest)
                        .map(this::moving)));
    }

    private Moving moving(PartitionRef partitionRef) {
        PartitionReassignment reassignment =
                requireNonNull(partitionRef.partition().reassignment());
        return new Moving(
                PartitionPlacement.of(partitionRef.topic(), partitionRef.index(), core.isImageStale()),
                reassignment.origin(),
                reassignment.target(),
                reassignment.cause().description());
    }

    private static List<PartitionRef> partitionRefs(
            ClusterImage image, ViewRequest viewRequest, Predicate<Partition> isWanted) {
        return TopicViews.found(image, viewRequest).stream()
                .flatMap(topic ->
                        IntStream.range(0, topic.partitionCount()).mapToObj(index -> new PartitionRef(topic, index)))
                .filter(partitionRef -> isWanted.test(partitionRef.partition()))
                .toList();
    }
}
