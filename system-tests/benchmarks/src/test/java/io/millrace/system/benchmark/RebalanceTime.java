package io.millrace.system.benchmark;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** From a member's joining or leaving a group until the partitions are evenly assigned again, in each protocol. */
final class RebalanceTime implements BenchmarkWorkload {
    private static final String TOPIC = "rebalanced";
    private static final int PARTITIONS_PER_MEMBER = 6;

    /** Members hear of a rebalance at a heartbeat. At the defaults of 3 s and 5 s, nothing else would be measured. */
    private static final String HEARTBEAT_INTERVAL_MS = "100";

    private static final Duration POLL = Duration.ofMillis(10);

    @Override
    public String name() {
        return "rebalance";
    }

    @Override
    public Map<String, String> brokerSettings() {
        return Map.of(
                "group.initial.rebalance.delay.ms",
                "0",
                "group.consumer.assignment.interval.ms",
                "0",
                "group.consumer.min.heartbeat.interval.ms",
                HEARTBEAT_INTERVAL_MS,
                "group.consumer.heartbeat.interval.ms",
                HEARTBEAT_INTERVAL_MS);
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int size = Collections.max(options.clients);
        int partitions = size * PARTITIONS_PER_MEMBER;
        cluster.createTopic(TOPIC, partitions);
        var samples = new FigureSamples("rebalance: ");
        for (String protocol : List.of("classic", "consumer")) {
            var members = new ArrayList<Member>();
            try {
                while (members.size() < size) {
                    members.add(new Member(cluster, protocol));
                }
                awaitBalance(members, partitions);
                for (int round = 0; round < options.warmUpRounds + options.rounds; round++) {
                    FigureSamples kept = round < options.warmUpRounds ? new FigureSamples("") : samples;
                    members.add(new Member(cluster, protocol));
                    kept.add(protocol + " protocol, a member joins, ms", awaitBalance(members, partitions));
                    Member leaving = members.remove(size);
                    leaving.staysInGroup = false;
                    kept.add(protocol + " protocol, a member leaves, ms", awaitBalance(members, partitions));
                    leaving.polling.join();
                }
            } finally {
                members.forEach(member -> member.staysInGroup = false);
                members.forEach(member -> member.polling.join());
            }
        }
        return samples.medians();
    }

    /** Returns the ms until each partition has one owner, and no member has two partitions more than another. */
    private static double awaitBalance(List<Member> members, int partitions) {
        long startNs = System.nanoTime();
        await().atMost(BenchmarkCluster.TIMEOUT).pollInterval(POLL).until(() -> {
            List<Set<TopicPartition>> owned =
                    members.stream().map(member -> member.owned).toList();
            var sizes = owned.stream().mapToInt(Set::size).summaryStatistics();
            return sizes.getSum() == partitions
                    && sizes.getMax() - sizes.getMin() <= 1
                    && owned.stream().flatMap(Set::stream).distinct().count() == partitions;
        });
        return (System.nanoTime() - startNs) / 1e6;
    }

    /** A consumer on a thread of its own. */
    private static final class Member {
        final CompletableFuture<Void> polling;
        volatile Set<TopicPartition> owned = Set.of();
        volatile boolean staysInGroup = true;

        Member(BenchmarkCluster cluster, String protocol) {
            // A consumer that leaves waits for its last fetch.
            var settings = cluster.clientSettings(
                    Map.of("group.id", protocol, "group.protocol", protocol, "fetch.max.wait.ms", 100));
            if (protocol.equals("classic")) {
                settings.put("heartbeat.interval.ms", HEARTBEAT_INTERVAL_MS);
            }
            var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            polling = CompletableFuture.runAsync(() -> poll(consumer), task -> new Thread(task).start());
        }

        private void poll(KafkaConsumer<byte[], byte[]> consumer) {
            try (consumer) {
                consumer.subscribe(List.of(TOPIC));
                while (staysInGroup) {
                    consumer.poll(POLL);
                    owned = Set.copyOf(consumer.assignment());
                }
            }
        }
    }
}
