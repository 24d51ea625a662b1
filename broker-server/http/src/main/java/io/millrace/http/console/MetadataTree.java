package io.millrace.http.console;

import static java.util.Map.entry;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster image as a tree, with the paths of kafka-metadata-shell.sh. */
final class MetadataTree {
    private static final int CHILDREN_PER_PAGE = 100;

    record Visit(Page<String> children, @Nullable Object data) {}

    /** Children are built lazily, so only those on the requested path cost anything. */
    private record TreeEntry(@Nullable Object data, Map<String, Supplier<TreeEntry>> children) {
        static TreeEntry leaf(Object data) {
            return new TreeEntry(data, Map.of());
        }

        static TreeEntry directory(Map<String, Supplier<TreeEntry>> children) {
            return new TreeEntry(null, new TreeMap<>(children));
        }

        static <T> TreeEntry of(Stream<T> items, Function<T, Object> name, Function<T, TreeEntry> child) {
            var children = new LinkedHashMap<String, Supplier<TreeEntry>>();
            items.forEach(item -> children.put(name.apply(item).toString(), () -> child.apply(item)));
            return new TreeEntry(null, children);
        }
    }

    private final MetadataCache metadata;
    private final ConfigAdmin configAdmin;

    MetadataTree(MetadataCache metadata, ConfigAdmin configAdmin) {
        this.metadata = metadata;
        this.configAdmin = configAdmin;
    }

    /** Each step of the path is a parameter of its own, since a group's id may hold a slash. */
    CompletableFuture<Outcome<Visit>> node(ViewRequest request) {
        Outcome<TreeEntry> node = VisibleMetadata.ofCluster(metadata, request.permissions())
                .map(visible -> root(visible, request.permissions()));
        for (String step : request.all("path")) {
            node = node.flatMap(parent -> {
                Supplier<TreeEntry> child = parent.children().get(step);
                return child == null
                        ? Outcome.refused(
                                ErrorCode.RESOURCE_NOT_FOUND, "The tree has no " + Text.quote(step) + " here.")
                        : Outcome.ok(child.get());
            });
        }
        return completedFuture(node.map(found -> new Visit(
                Page.of(
                        found.children().keySet().stream()
                                .filter(request::matchesSearch)
                                .toList(),
                        CHILDREN_PER_PAGE,
                        request),
                found.data())));
    }

    private TreeEntry root(VisibleMetadata visible, Permissions permissions) {
        ClusterImage image = visible.image();
        return TreeEntry.directory(Map.of(
                "brokers",
                () -> TreeEntry.directory(Map.of(
                        "ids", () -> TreeEntry.of(image.brokers().stream(), RegisteredBroker::id, TreeEntry::leaf),
                        "topics", () -> TreeEntry.of(visible.topics(), Topic::name, MetadataTree::topic))),
                "cluster",
                () -> TreeEntry.directory(Map.of("id", () -> TreeEntry.leaf(Map.of("id", metadata.clusterId())))),
                "config",
                () -> TreeEntry.directory(Map.of(
                        // A broker can describe only its own configs and the cluster's defaults.
                        "brokers",
                                () -> configs(
                                        Stream.of(ConfigResource.CLUSTER, ConfigResource.broker(metadata.nodeId())),
                                        visible,
                                        permissions),
                        "groups", () -> configs(image.configuredGroups().stream(), visible, permissions),
                        "topics",
                                () -> configs(
                                        visible.topics().map(topic -> ConfigResource.topic(topic.name())),
                                        visible,
                                        permissions))),
                "controller",
                () -> TreeEntry.leaf(Map.of("id", image.controllerId())),
                "controller_epoch",
                () -> TreeEntry.leaf(image.controllerEpoch())));
    }

    private static TreeEntry topic(Topic topic) {
        return new TreeEntry(
                new TreeMap<>(Map.of(
                        "id",
                        topic.id(),
                        "partitions",
                        topic.partitionCount(),
                        "replicationFactor",
                        topic.replicationFactor())),
                Map.of(
                        "partitions",
                        () -> TreeEntry.of(
                                IntStream.range(0, topic.partitionCount()).boxed(),
                                index -> index,
                                index -> TreeEntry.directory(Map.of(
                                        "state",
                                        () -> TreeEntry.leaf(topic.partitions().get(index)))))));
    }

    private TreeEntry configs(Stream<ConfigResource> resources, VisibleMetadata visible, Permissions permissions) {
        return TreeEntry.of(
                visible.withVisibleConfigs(resources),
                resource -> resource.equals(ConfigResource.CLUSTER) ? "<default>" : resource.name(),
                resource -> {
                    // Values come from ConfigAdmin, which hides secrets. The image may hold them in clear.
                    Set<String> names = visible.image().configs(resource).keySet();
                    Map<String, @Nullable String> values = new TreeMap<>();
                    configAdmin.describe(permissions, resource, List.of()).orElse(List.of()).stream()
                            .filter(entry -> names.contains(entry.name()))
                            .forEach(entry -> values.put(entry.name(), entry.value()));
                    return TreeEntry.leaf(values);
                });
    }
}
