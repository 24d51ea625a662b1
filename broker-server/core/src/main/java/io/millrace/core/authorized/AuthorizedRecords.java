package io.millrace.core.authorized;

import io.millrace.common.Outcome;
import io.millrace.core.admin.RecordDeleter;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.fetch.ReadSource;
import io.millrace.core.fetch.ReplicaSelector;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.core.stats.ClientName;
import io.millrace.core.stats.ClientStats;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.EpochEnd;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Produce, fetch, offset lookups and DeleteRecords, for the partitions that this broker leads. Thread-safe. */
public final class AuthorizedRecords {
    /** Offset lookups in one topic. See {@link OffsetLookup}. */
    public final class TopicOffsets {
        private final Topic topic;

        private TopicOffsets(Topic topic) {
            this.topic = topic;
        }

        public CompletableFuture<Outcome<TimedOffset>> lookup(int partition, int leaderEpoch, OffsetQuery query) {
            return offsets.lookup(topic, partition, leaderEpoch, query);
        }

        public CompletableFuture<Outcome<EpochEnd>> endOfEpoch(int partition, int leaderEpoch, int epoch) {
            return offsets.endOfEpoch(topic, partition, leaderEpoch, epoch);
        }
    }

    /** DeleteRecords in one topic. See {@link RecordDeleter#deleteBefore}. */
    public interface TopicDeleter {
        CompletableFuture<Outcome<Long>> deleteBefore(int partition, long offset, int timeoutMs);
    }

    private final MetadataCache metadata;
    private final ProduceService produce;
    private final FetchService fetch;
    private final ReplicaSelector selector;
    private final OffsetLookup offsets;
    private final RecordDeleter deleter;
    private final ClientStats clients;

    public AuthorizedRecords(
            MetadataCache metadata,
            ProduceService produce,
            FetchService fetch,
            ReplicaSelector selector,
            OffsetLookup offsets,
            RecordDeleter deleter,
            ClientStats clients) {
        this.clients = clients;
        this.metadata = metadata;
        this.produce = produce;
        this.fetch = fetch;
        this.selector = selector;
        this.offsets = offsets;
        this.deleter = deleter;
    }

    /**
     * Begins one Produce request.
     *
     * @param sender stands for the connection, whose batches keep their order
     * @param addsPartitions whether a transactional batch adds its partition to the transaction (KIP-890)
     */
    public AuthorizedProduce beginProduce(
            Permissions permissions,
            Object sender,
            Loop loop,
            RequestTimer timer,
            @Nullable String transactionalId,
            boolean addsPartitions) {
        var transaction =
                transactionalId == null ? null : new ProduceService.InTransaction(transactionalId, addsPartitions);
        return new AuthorizedProduce(produce, metadata, permissions, sender, loop, timer, transaction);
    }

    /** For one connection. The caller closes it. */
    public AuthorizedFetch openFetch(Loop loop) {
        return new AuthorizedFetch(metadata, fetch.subscribe(loop));
    }

    /** See {@link ReplicaSelector#sourceFor}. */
    public ReadSource sourceFor(String rack, String listenerName) {
        return selector.sourceFor(rack, listenerName, metadata.image());
    }

    /** Counts the acknowledged batches of one Produce request for its client. The leader has counted them by topic. */
    public void countProduced(ClientName client, long records, long bytes) {
        clients.onProduced(client, records, bytes);
    }

    /** Counts the batches of one Fetch response, by topic and for its client. */
    public void countFetched(ClientName client, List<Outcome<FetchedRecords>> sent) {
        long records = 0;
        long bytes = 0;
        for (Outcome<FetchedRecords> partition : sent) {
            if (partition.isOk()) {
                records += partition.value().countAsSent();
                bytes += partition.value().sizeInBytes();
            }
        }
        clients.onFetched(client, records, bytes);
    }

    public Outcome<TopicOffsets> offsetsOf(Permissions permissions, String topic) {
        return permissions
                .findTopic(TopicAction.DESCRIBE, TopicRef.named(topic), metadata.image())
                .map(TopicOffsets::new);
    }

    public TopicDeleter deleterOf(Permissions permissions, String topic) {
        Outcome<Topic> found =
                permissions.findTopic(TopicAction.DELETE_RECORDS, TopicRef.named(topic), metadata.image());
        return (partition, offset, timeoutMs) -> DataAudit.deleteRecords(permissions.source(), topic, partition, offset)
                .record(found.then(() -> deleter.deleteBefore(found.value(), partition, offset, timeoutMs)));
    }
}
