package io.millrace.system.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.system.kafka.RawKafkaConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** A member that sends each request when the test says so, for partition 0 of one topic. The broker must coordinate and lead. */
public final class RawShareMember implements AutoCloseable {
    public static final byte ACCEPT = 1;
    public static final byte RELEASE = 2;
    public static final byte REJECT = 3;
    static final byte RENEW = 4;

    /** An offset that was acquired. */
    public record Delivery(long offset, int count) {}

    final RawKafkaConnection wire;
    final String id = Uuid.randomUuid().toString();
    private final String group;
    private final Uuid topicId;
    int sessionEpoch;

    public RawShareMember(Address broker, Admin admin, String group, String topic) throws Exception {
        this.wire = new RawKafkaConnection(broker);
        this.group = group;
        this.topicId = admin.describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .topicId();
        admin.listConsumerGroupOffsets("creates-the-offsets-topic").all().get();
        await().pollDelay(Duration.ZERO)
                .untilAsserted(() ->
                        assertThat(heartbeat(0, List.of(topic)).errorCode()).isZero());
    }

    public ShareGroupHeartbeatResponseData heartbeat(int epoch, List<String> topics) throws IOException {
        return wire.call(
                new ShareGroupHeartbeatRequestData()
                        .setGroupId(group)
                        .setMemberId(id)
                        .setMemberEpoch(epoch)
                        .setSubscribedTopicNames(topics),
                1,
                ShareGroupHeartbeatResponseData.class);
    }

    /** Waits for records. */
    public List<Delivery> take(int maxRecords) throws IOException {
        return deliveriesIn(send(request(maxRecords, 30_000)));
    }

    /** Fetches until it has so many. */
    public List<Delivery> takeExactly(int count) throws IOException {
        var taken = new ArrayList<Delivery>();
        while (taken.size() < count) {
            List<Delivery> more = take(count - taken.size());
            assertThat(more).as("after %d records", taken.size()).isNotEmpty();
            taken.addAll(more);
        }
        return taken;
    }

    /** What a partition that is loaded gives within a moment. */
    List<Delivery> takeAvailable() throws IOException {
        return deliveriesIn(send(request(1000, 200)));
    }

    ShareFetchRequestData request(int maxRecords, int maxWaitMs) {
        var request = new ShareFetchRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setShareSessionEpoch(sessionEpoch++)
                .setMaxWaitMs(maxWaitMs)
                .setMaxRecords(maxRecords)
                .setShareAcquireMode((byte) 1);
        var topic = new ShareFetchRequestData.FetchTopic().setTopicId(topicId);
        topic.partitions().add(new ShareFetchRequestData.FetchPartition());
        request.topics().add(topic);
        return request;
    }

    ShareFetchResponseData send(ShareFetchRequestData request) throws IOException {
        return wire.call(request, 2, ShareFetchResponseData.class);
    }

    /** The error of the request, or else that of its partition. */
    public Errors acknowledge(long first, long last, Byte... types) throws IOException {
        var batch = new ShareAcknowledgeRequestData.AcknowledgementBatch()
                .setFirstOffset(first)
                .setLastOffset(last)
                .setAcknowledgeTypes(List.of(types));
        var topic = new ShareAcknowledgeRequestData.AcknowledgeTopic().setTopicId(topicId);
        topic.partitions()
                .add(new ShareAcknowledgeRequestData.AcknowledgePartition().setAcknowledgementBatches(List.of(batch)));
        var request = new ShareAcknowledgeRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setShareSessionEpoch(sessionEpoch++)
                .setIsRenewAck(List.of(types).contains(RENEW));
        request.topics().add(topic);
        var response = wire.call(request, 2, ShareAcknowledgeResponseData.class);
        return Errors.forCode(
                response.errorCode() != 0
                        ? response.errorCode()
                        : response.responses()
                                .iterator()
                                .next()
                                .partitions()
                                .get(0)
                                .errorCode());
    }

    public void settle(long first, long last, Byte... types) throws IOException {
        assertThat(acknowledge(first, last, types)).isEqualTo(Errors.NONE);
    }

    static List<Delivery> deliveriesIn(ShareFetchResponseData response) {
        assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.NONE);
        var deliveries = new ArrayList<Delivery>();
        response.responses()
                .forEach(topic -> topic.partitions().forEach(partition -> {
                    assertThat(Errors.forCode(partition.errorCode())).isEqualTo(Errors.NONE);
                    var sent = new HashSet<Long>();
                    ((MemoryRecords) partition.records()).records().forEach(record -> sent.add(record.offset()));
                    partition
                            .acquiredRecords()
                            .forEach(range -> LongStream.rangeClosed(range.firstOffset(), range.lastOffset())
                                    .forEach(offset -> deliveries.add(new Delivery(offset, range.deliveryCount()))));
                    assertThat(deliveries)
                            .allMatch(delivery -> sent.contains(delivery.offset()), "has its record in the response");
                }));
        return deliveries;
    }

    @Override
    public void close() throws IOException {
        wire.close();
    }
}
