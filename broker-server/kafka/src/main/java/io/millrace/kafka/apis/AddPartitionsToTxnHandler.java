package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.CLUSTER_ACTION;
import static io.millrace.metadata.access.Operation.WRITE;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.Done;
import io.millrace.core.transactions.Producer;
import io.millrace.core.transactions.Writer;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest.AddPartitionsToTxnTopic;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnPartitionResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnTopicResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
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
final class AddPartitionsToTxnHandler implements Handler<AddPartitionsToTxnRequest> {
    private static final int FIRST_VERSION_WITH_MANY_TRANSACTIONS = 4;

    private final BrokerCore core;

    AddPartitionsToTxnHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(AddPartitionsToTxnRequest request, Call call) {
        if (call.version() < FIRST_VERSION_WITH_MANY_TRANSACTIONS) {
            var producer = new Producer(request.v3AndBelowProducerId(), request.v3AndBelowProducerEpoch());
            return add(
                            new Writer(request.v3AndBelowTransactionalId(), producer, true),
                            request.v3AndBelowTopics(),
                            call)
                    .thenApply(results -> Reply.of(new AddPartitionsToTxnResponse().resultsByTopicV3AndBelow(results)));
        }
        Outcome<Done> allowed = call.rights().onCluster(CLUSTER_ACTION);
        if (!allowed.isOk()) {
            return Reply.now(
                    new AddPartitionsToTxnResponse().errorCode(allowed.error().kafkaCode()));
        }
        return Futures.map(request.transactions(), each -> {
                    var producer = new Producer(each.producerId(), each.producerEpoch());
                    return add(new Writer(each.transactionalId(), producer, !each.verifyOnly()), each.topics(), call)
                            .thenApply(results -> new AddPartitionsToTxnResult()
                                    .transactionalId(each.transactionalId())
                                    .topicResults(results));
                })
                .thenApply(results -> Reply.of(new AddPartitionsToTxnResponse().resultsByTransaction(results)));
    }

    private CompletableFuture<List<AddPartitionsToTxnTopicResult>> add(
            Writer writer, List<AddPartitionsToTxnTopic> topics, Call call) {
        ClusterImage image = core.image();
        var partitions = new LinkedHashSet<PartitionId>();
        var refused = new HashMap<TopicPartition, Short>();
        Outcome<Done> allowed = call.rights().onTransaction(WRITE, writer.transactionalId());
        for (AddPartitionsToTxnTopic wanted : topics) {
            Outcome<Topic> topic =
                    allowed.flatMap(done -> TopicRef.named(wanted.name()).find(image, WRITE, call));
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
                ? core.transactions().enlist(writer, partitions)
                : Errors.refused(ErrorCode.OPERATION_NOT_ATTEMPTED, "Another partition was refused."));
        return added.thenApply(outcome -> topics.stream()
                .map(topic -> result(topic, refused, Errors.code(outcome.error(), call)))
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
