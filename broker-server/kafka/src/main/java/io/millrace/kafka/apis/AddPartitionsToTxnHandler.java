package io.millrace.kafka.apis;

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
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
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
        var unknown = new HashSet<TopicPartition>();
        for (AddPartitionsToTxnTopic wanted : topics) {
            Topic topic = image.topic(wanted.name());
            for (int index : wanted.partitions()) {
                if (topic == null || topic.partition(index) == null) {
                    unknown.add(new TopicPartition(wanted.name(), index));
                } else {
                    partitions.add(new PartitionId(topic.id(), index));
                }
            }
        }
        CompletableFuture<Outcome<Done>> added = unknown.isEmpty()
                ? core.transactions().enlist(writer, partitions)
                : Errors.refused(ErrorCode.OPERATION_NOT_ATTEMPTED, "Another partition does not exist.");
        return added.thenApply(outcome -> topics.stream()
                .map(topic -> result(topic, unknown, Errors.code(outcome.error(), call)))
                .toList());
    }

    private static AddPartitionsToTxnTopicResult result(
            AddPartitionsToTxnTopic topic, Set<TopicPartition> unknown, short errorCode) {
        return new AddPartitionsToTxnTopicResult()
                .name(topic.name())
                .resultsByPartition(topic.partitions().stream()
                        .map(index -> new AddPartitionsToTxnPartitionResult()
                                .partitionIndex(index)
                                .partitionErrorCode(
                                        unknown.contains(new TopicPartition(topic.name(), index))
                                                ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.kafkaCode()
                                                : errorCode))
                        .toList());
    }
}
