package io.millrace.core.link.copy;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Futures;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.proto.LinkQuery;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.produce.RejectedSequences;
import io.millrace.core.produce.WriteForwarder;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Copies the linked partitions that this broker leads, and forwards their writes. Thread-safe. */
public final class LinkCopiers implements WriteForwarder {
    private final Map<Shard, ShardLinks> byShard = new LinkedHashMap<>();
    private final Map<Long, LinkMeter> meters = new ConcurrentHashMap<>();
    private boolean hadLinks;

    /** {@code contexts} gives each shard clients of its own. */
    public LinkCopiers(ReplicaManager replicas, Function<Loop, LinkContext> contexts, RejectedSequences rejected) {
        replicas.shards()
                .forEach(shard -> byShard.put(
                        shard, new ShardLinks(contexts.apply(shard.loop()), replicas, shard, this::meterOf, rejected)));
    }

    /** Call it after the replicas have been given the image, and on the same thread. */
    public void onImage(ClusterImage image) {
        boolean hasLinks = !image.links().byId().isEmpty();
        if (hasLinks || hadLinks) {
            meters.keySet().retainAll(image.links().byId().keySet());
            byShard.forEach((shard, links) -> shard.loop().execute(links::onImage));
        }
        hadLinks = hasLinks;
    }

    @Override
    public boolean offer(Shard shard, TopicPartition name, UUID topicId, Write write) {
        return requireNonNull(byShard.get(shard)).offer(name, topicId, write);
    }

    public LinkMeter meterOf(long linkId) {
        return meters.computeIfAbsent(linkId, id -> new LinkMeter());
    }

    /** On those partitions of the query's topics that this broker leads, be they linked or not. */
    public CompletableFuture<List<CopyReport>> report(LinkQuery query) {
        return Futures.map(
                        byShard.entrySet(),
                        each -> CompletableFuture.supplyAsync(
                                () -> each.getValue().report(query),
                                each.getKey().loop()))
                .thenApply(parts -> parts.stream().flatMap(List::stream).toList());
    }

    public void close() {
        byShard.forEach((shard, links) -> shard.loop().execute(links::close));
    }
}
