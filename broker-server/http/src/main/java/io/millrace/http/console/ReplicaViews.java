package io.millrace.http.console;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.MetadataCache;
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

/** The map of replicas by broker, and the reassignments in progress. */
final class ReplicaViews {
    private static final int PARTITIONS_PER_PAGE = 200;
    private static final int MOVES_PER_PAGE = 100;

    /** {@code active} is null while the image may be out of date. */
    record Column(int id, @Nullable Boolean active) {}

    record ReplicaMap(List<Column> brokers, Page<PartitionPlacement> partitions) {}

    record Moving(PartitionPlacement placement, List<Integer> from, List<Integer> to, String cause) {}

    private record PartitionRef(Topic topic, int index) {
        Partition partition() {
            return topic.partitions().get(index);
        }
    }

    private final MetadataCache metadata;

    ReplicaViews(MetadataCache metadata) {
        this.metadata = metadata;
    }

    CompletableFuture<Outcome<ReplicaMap>> map(ViewRequest request) {
        var visible = VisibleMetadata.of(metadata, request.permissions());
        ClusterImage image = visible.image();
        boolean onlyTroubled = request.has("troubled");
        boolean isStale = metadata.isStale();
        List<PartitionRef> refs = partitionRefs(
                visible,
                request,
                partition -> !onlyTroubled
                        || PartitionPlacement.Health.of(partition, isStale) != PartitionPlacement.Health.HEALTHY);
        Page<PartitionPlacement> page = Page.of(refs, PARTITIONS_PER_PAGE, request)
                .map(ref -> PartitionPlacement.of(ref.topic(), ref.index(), isStale));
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

    CompletableFuture<Outcome<Page<Moving>>> moves(ViewRequest request) {
        return completedFuture(VisibleMetadata.ofCluster(metadata, request.permissions())
                .map(visible -> Page.of(
                                partitionRefs(visible, request, partition -> partition.reassignment() != null),
                                MOVES_PER_PAGE,
                                request)
                        .map(this::moving)));
    }

    private Moving moving(PartitionRef ref) {
        PartitionReassignment reassignment = requireNonNull(ref.partition().reassignment());
        return new Moving(
                PartitionPlacement.of(ref.topic(), ref.index(), metadata.isStale()),
                reassignment.origin(),
                reassignment.target(),
                reassignment.cause().description());
    }

    private static List<PartitionRef> partitionRefs(
            VisibleMetadata visible, ViewRequest request, Predicate<Partition> isWanted) {
        return TopicViews.found(visible, request).stream()
                .flatMap(topic ->
                        IntStream.range(0, topic.partitionCount()).mapToObj(index -> new PartitionRef(topic, index)))
                .filter(ref -> isWanted.test(ref.partition()))
                .toList();
    }
}
