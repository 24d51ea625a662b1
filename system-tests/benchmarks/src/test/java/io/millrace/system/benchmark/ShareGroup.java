package io.millrace.system.benchmark;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A new share group that starts at the earliest offset. Its workers are Kafka's share consumers, with their defaults. */
final class ShareGroup {
    private static final Duration POLL = Duration.ofMillis(100);

    private final BenchmarkCluster cluster;
    private final String id = "queue-" + UUID.randomUUID();

    /** Create the group before its topic. Then a broker that leads a partition also knows the group's settings. */
    ShareGroup(BenchmarkCluster cluster, Map<String, String> ownConfigs) throws Exception {
        this.cluster = cluster;
        var configs = new HashMap<>(ownConfigs);
        configs.put("share.auto.offset.reset", "earliest");
        List<AlterConfigOp> changes = configs.entrySet().stream()
                .map(each ->
                        new AlterConfigOp(new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        cluster.resultOf(cluster.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, id), changes))
                .all());
    }

    /** One worker, which throws if a record comes twice. */
    BenchmarkClient.Reader reader(String topic) {
        KafkaShareConsumer<byte[], byte[]> worker = newWorker(topic);
        var delivered = new OffsetSet();
        return new BenchmarkClient.Reader(
                sink -> worker.poll(POLL).forEach(record -> {
                    delivered.addNew(record.partition(), record.offset());
                    sink.accept(record.value(), record.partition());
                }),
                worker::close);
    }

    /**
     * Starts workers that accept every record, and stops them once the brokers have confirmed that for {@code total}.
     * Several threads call {@code onDelivery}.
     */
    CompletableFuture<Settlements> settle(
            String topic, int workerCount, int total, Consumer<ConsumerRecord<byte[], byte[]>> onDelivery) {
        var settlements = new Settlements(total);
        List<KafkaShareConsumer<byte[], byte[]>> workers =
                Stream.generate(() -> newWorker(topic)).limit(workerCount).toList();
        return CompletableFuture.allOf(workers.stream()
                        .map(worker -> CompletableFuture.runAsync(
                                () -> work(worker, settlements, onDelivery), task -> new Thread(task).start()))
                        .toArray(CompletableFuture[]::new))
                .thenApply(stopped -> settlements.requireComplete());
    }

    /** Each poll accepts the records of the one before. */
    private static void work(
            KafkaShareConsumer<byte[], byte[]> worker,
            Settlements settlements,
            Consumer<ConsumerRecord<byte[], byte[]>> onDelivery) {
        try (worker) {
            worker.setAcknowledgementCommitCallback(settlements);
            while (settlements.isUnderWay()) {
                worker.poll(POLL).forEach(onDelivery);
            }
        } catch (RuntimeException failure) {
            settlements.fail(failure);
        }
    }

    private KafkaShareConsumer<byte[], byte[]> newWorker(String topic) {
        Map<String, Object> settings = cluster.connectionSettings();
        settings.put("group.id", id);
        var worker = new KafkaShareConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        worker.subscribe(List.of(topic));
        return worker;
    }
}
