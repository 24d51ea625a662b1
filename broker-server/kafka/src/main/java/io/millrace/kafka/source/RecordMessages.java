package io.millrace.kafka.source;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.SourceFetch;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.messages.ListOffsetsRequest;
import io.millrace.kafka.messages.ListOffsetsResponse;
import io.millrace.kafka.messages.MetadataRequest;
import io.millrace.kafka.messages.MetadataResponse;
import io.millrace.kafka.messages.ProduceRequest;
import io.millrace.kafka.messages.ProduceResponse;
import io.millrace.kafka.wire.Message;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Appended;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.EpochEnd;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Builds a link's requests for metadata and records, and reads their responses. */
final class RecordMessages {
    static final int PRODUCE_TIMEOUT_MS = 15_000;

    private static final int CONSUMER = -1;
    private static final int MAX_PARTITION_BYTES = 2 << 20;

    private RecordMessages() {}

    static MetadataRequest metadata(@Nullable Collection<String> topics) {
        return new MetadataRequest()
                .allowAutoTopicCreation(false)
                .topics(
                        topics == null
                                ? null
                                : topics.stream()
                                        .map(name -> new MetadataRequest.MetadataRequestTopic().name(name))
                                        .toList());
    }

    static SourceMetadata read(MetadataResponse response) {
        var brokers = new TreeMap<Integer, Address>();
        response.brokers().forEach(broker -> brokers.put(broker.nodeId(), new Address(broker.host(), broker.port())));
        var topics = new HashMap<String, Outcome<SourceTopic>>();
        for (MetadataResponse.MetadataResponseTopic topic : response.topics()) {
            String name = requireNonNullElse(topic.name(), "");
            topics.put(name, SourceErrors.check(topic.errorCode()).map(found -> topicOf(name, topic, brokers)));
        }
        return new SourceMetadata(requireNonNullElse(response.clusterId(), ""), List.copyOf(brokers.values()), topics);
    }

    private static SourceTopic topicOf(
            String name, MetadataResponse.MetadataResponseTopic topic, Map<Integer, Address> brokers) {
        var partitions = new ArrayList<Outcome<SourcePartition>>(Collections.nCopies(
                topic.partitions().size(),
                Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The partition has no leader at the source.")));
        for (MetadataResponse.MetadataResponsePartition partition : topic.partitions()) {
            Address leader = brokers.get(partition.leaderId());
            int index = partition.partitionIndex();
            if (leader != null && index >= 0 && index < partitions.size()) {
                partitions.set(
                        index,
                        Outcome.ok(new SourcePartition(
                                new TopicPartition(name, index), topic.topicId(), leader, partition.leaderEpoch())));
            }
        }
        // A partition that is being reassigned lists more replicas than the topic has.
        int factor = topic.partitions().stream()
                .mapToInt(partition -> partition.replicaNodes().size())
                .min()
                .orElse(1);
        return new SourceTopic(name, topic.topicId(), topic.isInternal(), factor, partitions);
    }

    /** The broker fills the response in the order of the request, so a topic may come several times. */
    static FetchRequest fetch(List<SourceFetch.Wanted> wanted, int maxWaitMs, int maxBytes) {
        var topics = new ArrayList<FetchRequest.FetchTopic>();
        for (SourceFetch.Wanted each : wanted) {
            SourcePartition partition = each.partition();
            if (topics.isEmpty() || !topics.get(topics.size() - 1).topicId().equals(partition.topicId())) {
                topics.add(new FetchRequest.FetchTopic()
                        .topic(partition.name().topic())
                        .topicId(partition.topicId())
                        .partitions(new ArrayList<>()));
            }
            topics.get(topics.size() - 1)
                    .partitions()
                    .add(new FetchRequest.FetchPartition()
                            .partition(partition.name().partition())
                            .currentLeaderEpoch(partition.leaderEpoch())
                            .fetchOffset(each.offset())
                            .lastFetchedEpoch(each.lastFetchedEpoch())
                            .partitionMaxBytes(Math.min(maxBytes, MAX_PARTITION_BYTES)));
        }
        return new FetchRequest()
                .replicaId(CONSUMER)
                .maxWaitMs(maxWaitMs)
                .minBytes(1)
                .maxBytes(maxBytes)
                .topics(topics);
    }

    static List<Outcome<SourceFetch.Fetched>> read(FetchResponse response, List<SourceFetch.Wanted> wanted) {
        var names = new HashMap<UUID, String>();
        wanted.forEach(each ->
                names.put(each.partition().topicId(), each.partition().name().topic()));
        var results = new HashMap<TopicPartition, Outcome<SourceFetch.Fetched>>();
        for (FetchResponse.FetchableTopicResponse topic : response.responses()) {
            for (FetchResponse.PartitionData data : topic.partitions()) {
                FetchResponse.EpochEndOffset diverging = data.divergingEpoch();
                EpochEnd divergence = diverging == null || diverging.endOffset() < 0
                        ? null
                        : new EpochEnd(diverging.epoch(), diverging.endOffset());
                results.put(
                        new TopicPartition(names.getOrDefault(topic.topicId(), topic.topic()), data.partitionIndex()),
                        SourceErrors.check(data.errorCode())
                                .map(ok -> new SourceFetch.Fetched(
                                        requireNonNullElse(data.records(), Message.NO_RECORDS),
                                        data.highWatermark(),
                                        data.logStartOffset(),
                                        divergence)));
            }
        }
        Outcome<SourceFetch.Fetched> missing = SourceErrors.check(response.errorCode())
                .and(
                        response.throttleTimeMs() > 0
                                ? Outcome.refused(
                                        ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                                        "A quota at the source holds the link back.")
                                : SourceErrors.leftOut("the partition"));
        return wanted.stream()
                .map(each -> results.getOrDefault(each.partition().name(), missing))
                .toList();
    }

    /** Each partition comes with its timestamp, which stands for the earliest or the latest offset. */
    static ListOffsetsRequest listOffsets(List<PartitionRequests.Asked<Long>> asked) {
        return new ListOffsetsRequest()
                .replicaId(CONSUMER)
                .topics(byTopic(
                        asked,
                        each -> new ListOffsetsRequest.ListOffsetsPartition()
                                .partitionIndex(each.partition().name().partition())
                                .currentLeaderEpoch(each.partition().leaderEpoch())
                                .timestamp(each.detail()),
                        (name, partitions) -> new ListOffsetsRequest.ListOffsetsTopic()
                                .name(name)
                                .partitions(partitions)));
    }

    static Map<TopicPartition, Outcome<Long>> read(ListOffsetsResponse response) {
        var results = new HashMap<TopicPartition, Outcome<Long>>();
        response.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> results.put(
                                new TopicPartition(topic.name(), partition.partitionIndex()),
                                SourceErrors.check(partition.errorCode()).map(ok -> partition.offset()))));
        return results;
    }

    static ProduceRequest produce(List<PartitionRequests.Asked<RecordBatch>> asked) {
        return new ProduceRequest()
                .acks((short) -1)
                .timeoutMs(PRODUCE_TIMEOUT_MS)
                .topicData(byTopic(
                        asked,
                        each -> new ProduceRequest.PartitionProduceData()
                                .index(each.partition().name().partition())
                                .records(each.detail().bytes()),
                        (name, partitions) ->
                                new ProduceRequest.TopicProduceData().name(name).partitionData(partitions)));
    }

    static Map<TopicPartition, Outcome<Appended>> read(ProduceResponse response) {
        var results = new HashMap<TopicPartition, Outcome<Appended>>();
        response.responses()
                .forEach(topic -> topic.partitionResponses()
                        .forEach(partition -> results.put(
                                new TopicPartition(topic.name(), partition.index()),
                                SourceErrors.check(partition.errorCode(), partition.errorMessage())
                                        .map(ok -> new Appended(
                                                partition.baseOffset(),
                                                partition.logAppendTimeMs(),
                                                partition.logStartOffset())))));
        return results;
    }

    private static <Q, P, T> List<T> byTopic(
            List<PartitionRequests.Asked<Q>> asked,
            Function<PartitionRequests.Asked<Q>, P> partitionOf,
            BiFunction<String, List<P>, T> topicOf) {
        Map<String, List<P>> grouped = asked.stream()
                .collect(Collectors.groupingBy(
                        each -> each.partition().name().topic(), Collectors.mapping(partitionOf, Collectors.toList())));
        return grouped.entrySet().stream()
                .map(topic -> topicOf.apply(topic.getKey(), topic.getValue()))
                .toList();
    }
}
