package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Links;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.VerifyLinkResponse;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The clients of the cluster at one end of a link: Kafka's own, and Millrace's for the links. */
final class LinkSide implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(50);

    /** The last version that names topics, whose ids differ between the two clusters. */
    private static final int FETCH_VERSION = 12;

    final String servers;
    final StockClients stock;
    final Admin admin;
    final Links links;
    private final List<KafkaProducer<String, String>> producers = new ArrayList<>();

    LinkSide(String servers, Map<String, String> security) {
        this.servers = servers;
        stock = new StockClients(servers, security);
        admin = Admin.builder().properties(security).bootstrapServers(servers).build();
        links = admin.links();
    }

    /** Writes to partition 0, and returns the offset. */
    static long send(KafkaProducer<String, String> producer, String topic, String value) throws Exception {
        return get(producer.send(new ProducerRecord<>(topic, 0, null, value))).offset();
    }

    /** It is closed with this side. */
    KafkaProducer<String, String> producer(Map<String, ?> settings) {
        var producer = new KafkaProducer<>(stock.with(settings), new StringSerializer(), new StringSerializer());
        producers.add(producer);
        return producer;
    }

    KafkaProducer<String, String> transactionalProducer(String id) {
        var producer = producer(Map.of("transactional.id", id));
        producer.initTransactions();
        return producer;
    }

    /** Writes each value to partition 0, as a batch of its own. */
    void write(String topic, String... values) throws Exception {
        var producer = producer(Map.of("linger.ms", 0));
        for (String value : values) {
            send(producer, topic, value);
        }
    }

    long endOffset(String topic, int partition) throws Exception {
        return stock.offset(new TopicPartition(topic, partition), OffsetSpec.latest());
    }

    long startOffset(String topic) throws Exception {
        return stock.offset(new TopicPartition(topic, 0), OffsetSpec.earliest());
    }

    /** The committed records of partition 0, each as offset=value. */
    List<String> read(String topic) {
        var partition = new TopicPartition(topic, 0);
        var records = new ArrayList<String>();
        var consumer = consumer(Map.of("isolation.level", "read_committed", "auto.offset.reset", "earliest"));
        try {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            await().atMost(Waits.TIMEOUT)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(POLL).forEach(record -> records.add(textOf(record)));
                        return consumer.position(partition) >= end;
                    });
        } finally {
            consumer.close(CloseOptions.timeout(Waits.TIMEOUT));
        }
        return records;
    }

    /** Joins the group, reads that many records from its committed offset on, commits and leaves. */
    List<String> consume(String group, String protocol, String topic, int count) {
        var records = new ArrayList<String>();
        var consumer = consumer(Map.of(
                "group.id",
                group,
                "group.protocol",
                protocol,
                "auto.offset.reset",
                "none",
                "enable.auto.commit",
                false,
                "max.poll.records",
                1));
        try {
            consumer.subscribe(List.of(topic));
            await().atMost(Waits.TIMEOUT)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(POLL).forEach(record -> records.add(textOf(record)));
                        return records.size() >= count;
                    });
            consumer.commitSync(Waits.TIMEOUT);
        } finally {
            consumer.close(CloseOptions.timeout(Waits.TIMEOUT));
        }
        return records;
    }

    /** The batches of partition 0 as its leader serves them. Two batches are equal if their bytes are. */
    List<RecordBatch> batches(String topic) throws Exception {
        Node leader = stock.partitions(topic).get(0).leader();
        var batches = new ArrayList<RecordBatch>();
        long end = endOffset(topic, 0);
        long offset = startOffset(topic);
        try (var wire = new RawKafkaConnection(new Socket(leader.host(), leader.port()))) {
            while (offset < end) {
                var position = new FetchRequestData.FetchPartition()
                        .setFetchOffset(offset)
                        .setPartitionMaxBytes(1 << 20);
                var request = new FetchRequestData()
                        .setTopics(List.of(new FetchRequestData.FetchTopic()
                                .setTopic(topic)
                                .setPartitions(List.of(position))));
                var fetched = wire.call(request, FETCH_VERSION, FetchResponseData.class)
                        .responses()
                        .get(0)
                        .partitions()
                        .get(0);
                assertThat(fetched.errorCode()).isZero();
                var records = (MemoryRecords) fetched.records();
                assertThat(records.sizeInBytes())
                        .as("the bytes at offset %d", offset)
                        .isPositive();
                records.batches().forEach(batches::add);
                offset = batches.get(batches.size() - 1).nextOffset();
            }
        }
        return batches;
    }

    LinkTopic status(String link, String topic) throws Exception {
        LinkDescription described = get(links.describe(link));
        return described.getTopicsList().stream()
                .filter(each -> each.getName().equals(topic))
                .findAny()
                .orElseThrow(() -> new AssertionError(topic + " is not in " + described));
    }

    /** Waits until this side has copied all that the other has of the topic. */
    void awaitCopy(String link, String topic, LinkSide from) {
        eventually(() -> {
            var ends = new ArrayList<Long>();
            for (int partition = from.stock.partitions(topic).size() - 1; partition >= 0; partition--) {
                ends.add(0, from.endOffset(topic, partition));
            }
            LinkTopic status = status(link, topic);
            assertThat(status.getProblem()).isEmpty();
            assertThat(status.getState()).isEqualTo(LinkTopic.State.STATE_COPYING);
            assertThat(status.getPartitionsList())
                    .map(LinkTopic.Partition::getCopiedOffset)
                    .isEqualTo(ends);
            assertThat(status.getPartitionsList())
                    .map(LinkTopic.Partition::getSourceEndOffset)
                    .isEqualTo(ends);
        });
    }

    void awaitProblem(String link, String topic, String... parts) {
        eventually(() -> assertThat(status(link, topic).getProblem()).contains(parts));
    }

    VerifyLinkResponse verify(String link, String topic) throws Exception {
        return get(links.verify(link, new io.millrace.client.TopicPartition(topic, 0)));
    }

    @Override
    public void close() {
        producers.forEach(producer -> producer.close(Duration.ZERO));
        stock.close();
        admin.close();
    }

    private KafkaConsumer<String, String> consumer(Map<String, ?> settings) {
        Map<String, Object> all = stock.with(settings);
        // Closing waits for the fetch that is open.
        all.put("fetch.max.wait.ms", (int) POLL.toMillis());
        return new KafkaConsumer<>(all, new StringDeserializer(), new StringDeserializer());
    }

    private static String textOf(ConsumerRecord<String, String> record) {
        return record.offset() + "=" + record.value();
    }
}
