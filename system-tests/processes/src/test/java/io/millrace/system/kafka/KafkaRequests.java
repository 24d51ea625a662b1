package io.millrace.system.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Builds common Kafka requests, and picks the single result out of their responses. */
final class KafkaRequests {
    static final long LATEST = -1;

    private KafkaRequests() {}

    static ProduceRequestData produceRequest(TestTopic topic, int partition, MemoryRecords batch) {
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        request.topicData()
                .add(new TopicProduceData()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitionData(List.of(
                                new PartitionProduceData().setIndex(partition).setRecords(batch))));
        return request;
    }

    static FetchRequestData fetchRequest(TestTopic topic, FetchPartition... positions) {
        return new FetchRequestData()
                .setTopics(List.of(new FetchTopic()
                        .setTopic(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(positions))));
    }

    static FetchPartition position(int partition, long offset) {
        return new FetchPartition()
                .setPartition(partition)
                .setFetchOffset(offset)
                .setPartitionMaxBytes(Integer.MAX_VALUE);
    }

    /** Looks up each timestamp in partition 0. */
    static ListOffsetsRequestData offsetsRequest(TestTopic topic, long... timestamps) {
        var partitions = LongStream.of(timestamps)
                .mapToObj(time -> new ListOffsetsPartition().setTimestamp(time))
                .toList();
        return new ListOffsetsRequestData()
                .setReplicaId(-1)
                .setTopics(List.of(new ListOffsetsTopic().setName(topic.name()).setPartitions(partitions)));
    }

    static MetadataRequestData metadataRequest(String... topics) {
        return new MetadataRequestData()
                .setTopics(Stream.of(topics)
                        .map(name -> new MetadataRequestTopic().setName(name))
                        .toList());
    }

    static CreatableTopic newTopic(int partitions) {
        return new CreatableTopic()
                .setName(TestTopic.absent().name())
                .setNumPartitions(partitions)
                .setReplicationFactor((short) 1);
    }

    static CreateTopicsRequestData createRequest(CreatableTopic... topics) {
        var request = new CreateTopicsRequestData();
        Stream.of(topics).forEach(request.topics()::mustAdd);
        return request;
    }

    /** Every version that Kafka 4.4 serves. */
    static int[] versionsOf(ApiKeys api) {
        return IntStream.rangeClosed(api.oldestVersion(), api.latestVersion(false))
                .toArray();
    }

    static PartitionProduceResponse only(ProduceResponseData response) {
        return only(only(response.responses()).partitionResponses());
    }

    static FetchResponseData.PartitionData only(FetchResponseData response) {
        return only(only(response.responses()).partitions());
    }

    static ListOffsetsPartitionResponse only(ListOffsetsResponseData response) {
        return only(only(response.topics()).partitions());
    }

    static <T> T only(Iterable<T> items) {
        assertThat(items).hasSize(1);
        return items.iterator().next();
    }
}
