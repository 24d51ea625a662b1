package io.millrace.core.authorized;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.produce.ProducerIdManager;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.core.transactions.TransactionFilter;
import io.millrace.core.transactions.TransactionMetadata;
import io.millrace.core.transactions.TransactionState;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.producer.ActiveProducer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Producer ids, and the transactions that this broker coordinates or takes part in. See {@link TransactionCoordinator}. */
public final class AuthorizedTransactions {
    /** Partitions to add to a transaction or, if the writer adds none, to verify. */
    public record Addition(TransactionalWriter writer, List<TopicPartition> partitions) {}

    /** A transaction in a list, which names no topics. */
    public record TransactionListing(String id, long producerId, TransactionState state) {}

    private final MetadataCache metadata;
    private final ProducerIdManager producerIds;
    private final TransactionCoordinator transactions;
    private final GroupCoordinator groups;

    public AuthorizedTransactions(
            MetadataCache metadata,
            ProducerIdManager producerIds,
            TransactionCoordinator transactions,
            GroupCoordinator groups) {
        this.metadata = metadata;
        this.producerIds = producerIds;
        this.transactions = transactions;
        this.groups = groups;
    }

    public CompletableFuture<Outcome<Integer>> findCoordinator(Permissions permissions, String transactionalId) {
        return permissions
                .toDescribeTransaction(transactionalId)
                .then(() -> transactions.findCoordinator(transactionalId));
    }

    /**
     * As in Kafka, an idempotent producer that has an id already is given a new one.
     *
     * @param current the producer's id and epoch if it is recovering from an error (KIP-360); else both are -1
     */
    public CompletableFuture<Outcome<ProducerIdentity>> initProducer(
            Permissions permissions, @Nullable String transactionalId, int timeoutMs, ProducerIdentity current) {
        Outcome<Done> allowed = transactionalId == null
                ? permissions.toWriteIdempotently()
                : permissions.toUseTransaction(transactionalId);
        Outcome<Done> wellFormed = (current.id() == -1) == (current.epoch() == -1)
                ? Done.OK
                : Outcome.refused(ErrorCode.INVALID_REQUEST, "Give both a producer id and its epoch, or neither.");
        return allowed.and(wellFormed)
                .then(() -> transactionalId == null
                        ? producerIds.next().thenApply(id -> id.map(fresh -> new ProducerIdentity(fresh, (short) 0)))
                        : transactions.init(transactionalId, timeoutMs, current));
    }

    /** Adds all of the partitions or none, and gives an error code for each. */
    public CompletableFuture<Map<TopicPartition, ErrorCode>> addPartitions(Permissions permissions, Addition addition) {
        ClusterImage image = metadata.image();
        Outcome<Done> allowed = permissions.toUseTransaction(addition.writer().transactionalId());
        var topics = new HashMap<String, Outcome<Topic>>();
        var ids = new LinkedHashSet<PartitionId>();
        var errors = new HashMap<TopicPartition, ErrorCode>();
        for (TopicPartition partition : addition.partitions()) {
            Outcome<Topic> topic = topics.computeIfAbsent(
                    partition.topic(),
                    name -> allowed.flatMap(
                            done -> permissions.findTopic(TopicAction.PRODUCE, TopicRef.named(name), image)));
            if (topic.isOk() && topic.value().partition(partition.partition()) != null) {
                ids.add(new PartitionId(topic.value().id(), partition.partition()));
            } else {
                errors.put(partition, topic.isOk() ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION : topic.error());
            }
        }
        Outcome<Done> complete = errors.isEmpty()
                ? Done.OK
                : Outcome.refused(ErrorCode.OPERATION_NOT_ATTEMPTED, "Another partition was refused.");
        return allowed.and(complete)
                .then(() -> transactions.addPartitions(addition.writer(), ids))
                .thenApply(outcome -> {
                    addition.partitions().forEach(partition -> errors.putIfAbsent(partition, outcome.error()));
                    return errors;
                });
    }

    /** The batched form of KIP-890, which only brokers send in Kafka. Gives the results in order. */
    public CompletableFuture<Outcome<List<Map<TopicPartition, ErrorCode>>>> addPartitionsAsBroker(
            Permissions permissions, List<Addition> additions) {
        return permissions
                .toActAsBroker()
                .then(() -> Futures.map(additions, addition -> addPartitions(permissions, addition))
                        .thenApply(Outcome::ok));
    }

    /** Adds the group's partition of the offsets topic to the transaction. */
    public CompletableFuture<Outcome<Done>> addOffsets(
            Permissions permissions, TransactionalWriter writer, String groupId) {
        return permissions
                .toCommitInTransaction(writer.transactionalId(), groupId)
                .then(() -> groups.partitionOf(groupId))
                .thenCompose(partition ->
                        partition.then(() -> transactions.addPartitions(writer, Set.of(partition.value()))));
    }

    public CompletableFuture<Outcome<ProducerIdentity>> end(
            Permissions permissions,
            String transactionalId,
            ProducerIdentity producer,
            boolean commit,
            boolean bumpsEpoch) {
        return permissions
                .toUseTransaction(transactionalId)
                .then(() -> transactions.end(transactionalId, producer, commit, bumpsEpoch));
    }

    public CompletableFuture<Outcome<List<TransactionListing>>> list(
            Permissions permissions, TransactionFilter filter) {
        return transactions
                .list(filter)
                .thenApply(outcome -> outcome.map(all -> all.stream()
                        .filter(each -> permissions.seesTransaction(each.id()))
                        .map(each -> new TransactionListing(
                                each.id(), each.producer().id(), each.state()))
                        .toList()));
    }

    /** Leaves out the partitions of topics that have been deleted, or that the caller may not describe. */
    public CompletableFuture<Outcome<TransactionMetadata>> describe(Permissions permissions, String transactionalId) {
        return permissions
                .toDescribeTransaction(transactionalId)
                .then(() -> transactions.describe(transactionalId))
                .thenApply(outcome -> outcome.map(transaction -> visiblePart(transaction, permissions)));
    }

    /** Gives the active producers of each partition, in order. */
    public CompletableFuture<List<Outcome<List<ActiveProducer>>>> describeProducers(
            Permissions permissions, String topicName, List<Integer> partitions) {
        var ref = TopicRef.named(topicName);
        Outcome<Topic> topic =
                ref.refuseIfIllegal(permissions.findTopic(TopicAction.DESCRIBE_PRODUCERS, ref, metadata.image()));
        return forEachPartition(topic, partitions, transactions.participant()::producers);
    }

    /** An operator's WriteTxnMarkers (KIP-664), which can only abort. Gives a result for each partition, in order. */
    public CompletableFuture<List<Outcome<Done>>> writeMarkers(
            Permissions permissions, String topicName, List<Integer> partitions, Marker marker) {
        Outcome<Topic> topic = permissions
                .toAbortInPartition()
                .and(TopicNames.check(topicName))
                .and(TopicRef.named(topicName).find(metadata.image()));
        var producer = new ProducerIdentity(marker.producerId(), marker.producerEpoch());
        Outcome<Topic> abortable = topic.flatMap(found -> marker.commit()
                ? Outcome.refused(ErrorCode.INVALID_REQUEST, "Only its coordinator can commit a transaction.")
                : topic);
        return Futures.map(
                partitions,
                index -> DataAudit.abortTransaction(permissions.source(), topicName, index)
                        .with(line -> line.add("producer_id", marker.producerId()))
                        .record(abortable.then(() -> transactions
                                .participant()
                                .abort(
                                        new PartitionId(topic.value().id(), index),
                                        producer,
                                        marker.coordinatorEpoch()))));
    }

    private static <T> CompletableFuture<List<Outcome<T>>> forEachPartition(
            Outcome<Topic> topic,
            List<Integer> partitions,
            Function<PartitionId, CompletableFuture<Outcome<T>>> action) {
        return Futures.map(
                partitions,
                index -> topic.then(
                        () -> action.apply(new PartitionId(topic.value().id(), index))));
    }

    private TransactionMetadata visiblePart(TransactionMetadata transaction, Permissions permissions) {
        ClusterImage image = metadata.image();
        var visible = new LinkedHashSet<>(transaction.partitions());
        visible.removeIf(partition -> {
            Topic topic = image.topic(partition.topicId());
            return topic == null || !permissions.seesTopic(topic.name());
        });
        return new TransactionMetadata(
                transaction.id(),
                transaction.state(),
                transaction.producer(),
                transaction.previous(),
                transaction.markerProducer(),
                transaction.timeoutMs(),
                transaction.startMs(),
                transaction.updateMs(),
                visible);
    }
}
