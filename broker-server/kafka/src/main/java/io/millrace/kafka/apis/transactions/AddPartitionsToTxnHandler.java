package io.millrace.kafka.apis.transactions;

import static io.millrace.metadata.access.AclOperation.CLUSTER_ACTION;
import static io.millrace.metadata.access.AclOperation.WRITE;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest.AddPartitionsToTxnTopic;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnPartitionResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Clients send the versions with one transaction. Kafka's brokers send the later ones to each other. */
public final class AddPartitionsToTxnHandler implements ApiHandler<AddPartitionsToTxnRequest> {
    private static final int FIRST_VERSION_WITH_MANY_TRANSACTIONS = 4;

    private final BrokerServer core;

    public AddPartitionsToTxnHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(AddPartitionsToTxnRequest request, RequestContext context) {
        if (context.version() < FIRST_VERSION_WITH_MANY_TRANSACTIONS) {
            var producer = new ProducerIdentity(request.v3AndBelowProducerId(), request.v3AndBelowProducerEpoch());
            return add(
                            new TransactionalWriter(request.v3AndBelowTransactionalId(), producer, true),
                            request.v3AndBelowTopics(),
                            context)
                    .thenApply(results ->
                            KafkaResponse.of(new AddPartitionsToTxnResponse().resultsByTopicV3AndBelow(results)));
        }
        Outcome<Done> allowed = context.permissions().onCluster(CLUSTER_ACTION);
        if (!allowed.isOk()) {
            return KafkaResponse.now(
                    new AddPartitionsToTxnResponse().errorCode(allowed.error().kafkaCode()));
        }
        return HandlerFutures.map(request.transactions(), each -> {
                    var producer = new ProducerIdentity(each.producerId(), each.producerEpoch());
                    return add(
                                    new TransactionalWriter(each.transactionalId(), producer, !each.verifyOnly()),
                                    each.topics(),
                                    context)
                            .thenApply(results -> new AddPartitionsToTxnResult()
                                    .transactionalId(each.transactionalId())
                                    .topicResults(results));
                })
                .thenApply(results -> KafkaResponse.of(new AddPartitionsToTxnResponse().resultsByTransaction(results)));
    }

    private CompletableFuture<List<AddPartitionsToTxnTopicResult>> add(
            TransactionalWriter writer, List<AddPartitionsToTxnTopic> topics, RequestContext context) {
        ClusterImage image = core.image();
        var partitions = new LinkedHashSet<PartitionId>();
        var refused = new HashMap<TopicPartition, Short>();
        Outcome<Done> allowed = context.permissions().onTransaction(WRITE, writer.transactionalId());
        for (AddPartitionsToTxnTopic wanted : topics) {
            Outcome<Topic> topic =
                    allowed.flatMap(done -> TopicRef.named(wanted.name()).find(image, WRITE, context));
            for (int index : wanted.partitions()) {
                if (topic.isOk() && topic.value().partition(index) != null) {
                    partitions.add(new PartitionId(topic.value().id(), index));
                } else {
                    refused.put(
                            new TopicPartition(wanted.name(), index),
                            (topic.isOk() ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION : topic.error()).kafkaCode());
                }
            }
        }
        CompletableFuture<Outcome<Done>> added = allowed.then(() -> refused.isEmpty()
                ? core.transactions().addPartitions(writer, partitions)
                : KafkaErrors.refused(ErrorCode.OPERATION_NOT_ATTEMPTED, "Another partition was refused."));
        return added.thenApply(outcome -> topics.stream()
                .map(topic -> result(topic, refused, KafkaErrors.code(outcome.error(), context)))
                .toList());
    }

    private static AddPartitionsToTxnTopicResult result(
            AddPartitionsToTxnTopic topic, Map<TopicPartition, Short> refused, short errorCode) {
        return new AddPartitionsToTxnTopicResult()
                .name(topic.name())
                .resultsByPartition(topic.partitions().stream()
                        .map(index -> new AddPartitionsToTxnPartitionResult()
                                .partitionIndex(index)
                                .partitionErrorCode(
                                        refused.getOrDefault(new TopicPartition(topic.name(), index), errorCode)))
                        .toList());
    }
}
