package io.millrace.system.share;

import io.millrace.system.cluster.StockClients;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** Topics with a share group of the same name, through Kafka's admin client. */
final class Queues {
    static final Map<String, String> SETTINGS = Map.of(
            "offsets.topic.num.partitions", "1",
            "transaction.state.log.num.partitions", "1",
            "log.cleaner.backoff.ms", "20",
            "group.share.min.record.lock.duration.ms", "100");

    private final StockClients clients;

    Queues(StockClients clients) {
        this.clients = clients;
    }

    /** The group starts at the topic's beginning. Its settings are written key=value. */
    String create(List<List<Integer>> layout, Map<String, String> topicConfigs, String... settings) throws Exception {
        String name = "queue-" + UUID.randomUUID();
        clients.createTopic(name, topicConfigs, layout);
        configure(name, "share.auto.offset.reset=earliest");
        configure(name, settings);
        return name;
    }

    void configure(String group, String... settings) throws Exception {
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            clients.setConfig(ConfigResource.Type.GROUP, group, pair[0], pair[1])
                    .get();
        }
    }

    /** Gives the group a dead letter topic. */
    String addDeadLetterTopic(String group, List<Integer> replicas, Map<String, String> configs) throws Exception {
        var all = new HashMap<>(Map.of("errors.deadletterqueue.group.enable", "true"));
        all.putAll(configs);
        clients.createTopic("dlq." + group, all, List.of(replicas));
        configure(group, "errors.deadletterqueue.topic.name=dlq." + group);
        return "dlq." + group;
    }

    void write(String topic, int count) throws Exception {
        write(IntStream.range(0, count)
                .mapToObj(number -> new ProducerRecord<String, String>(topic, 0, null, "v" + number))
                .toList());
    }

    void write(List<ProducerRecord<String, String>> records) throws Exception {
        try (var producer = clients.producer()) {
            for (var sent : records.stream().map(producer::send).toList()) {
                sent.get();
            }
        }
    }

    Map<TopicPartition, SharePartitionOffsetInfo> offsets(String group) throws Exception {
        return clients.admin
                .listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()))
                .partitionsToOffsetInfo(group)
                .get();
    }

    /** The start offset and the lag in partition 0. */
    List<Long> progress(String name) throws Exception {
        SharePartitionOffsetInfo info = offsets(name).get(new TopicPartition(name, 0));
        return List.of(info.startOffset(), info.lag().orElseThrow());
    }
}
