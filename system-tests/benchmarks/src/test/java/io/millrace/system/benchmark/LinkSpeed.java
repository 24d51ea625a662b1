package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.SteadyWriter;
import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;

/** A link and MirrorMaker 2 take turns to copy from a Kafka cluster to Millrace. Then a link is promoted. */
final class LinkSpeed implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;
    private static final int PROMOTED_PARTITIONS = 100;
    private static final int RECORD_BYTES = 1000;

    /** A source is on other machines in real life. Three of Kafka's nodes would take most of this one's CPU. */
    private static final ClusterSpec SOURCE = new ClusterSpec(1, false, false, OptionalInt.empty(), Map.of());

    @Override
    public String name() {
        return "link";
    }

    /** Kafka takes part only as the source. */
    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public boolean canRun() {
        return MirrorMakerProcess.isInstalled();
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples("link: ");
        try (var source = new BenchmarkCluster(Product.KAFKA, SOURCE, options.isTuned)) {
            source.start();
            if (options.warmUpRounds > 0) {
                var warmUp = new Rounds(source, cluster, options, new FigureSamples("warm-up: "));
                warmUp.measureLink(warmUp.measureMirrorMaker());
            }
            var rounds = new Rounds(source, cluster, options, samples);
            for (int round = 0; round < options.rounds; round++) {
                double mirrorMakers = rounds.measureMirrorMaker();
                double links = rounds.measureLink(mirrorMakers);
                samples.add("catch-up, times MirrorMaker's rate", links / mirrorMakers);
                rounds.measurePromotion();
            }
        }
        return samples.medians();
    }

    private record Rounds(
            BenchmarkCluster source, BenchmarkCluster destination, BenchmarkOptions options, FigureSamples samples) {
        /** Returns its catch-up rate in MB/s. */
        double measureMirrorMaker() throws Exception {
            String topic = createTopic(PARTITIONS);
            var lag = new CopyLag(source, destination, PARTITIONS);
            double rate;
            try (lag;
                    var mirrorMaker = new MirrorMakerProcess(
                            source, destination, topic + "|" + lag.topic(), options.mirrorTasks)) {
                rate = catchUpRate(mirrorMaker, topic);
                samples.add("catch-up of MirrorMaker, MB/s", rate);
                addLag("MirrorMaker at half of its rate", lag, rate / 2);
            }
            delete(topic, lag.topic());
            return rate;
        }

        /** Returns its catch-up rate in MB/s. */
        double measureLink(double mirrorMakersRate) throws Exception {
            String topic = createTopic(PARTITIONS);
            var lag = new CopyLag(source, destination, PARTITIONS);
            double rate;
            try (lag;
                    var link = new BenchmarkLink(source, destination, topic + "|" + lag.topic())) {
                rate = catchUpRate(link, topic);
                samples.add("catch-up of the link, MB/s", rate);
                addLag("the link at half of MirrorMaker's rate", lag, mirrorMakersRate / 2);
                addLag("the link at half of its own rate", lag, rate / 2);
            }
            delete(topic, lag.topic());
            return rate;
        }

        /** The writer has a record under way for about every partition, so it meets the pause of each. */
        void measurePromotion() throws Exception {
            String topic = createTopic(PROMOTED_PARTITIONS);
            try (var link = new BenchmarkLink(source, destination, topic);
                    var clients = new StockClients(destination.bootstrapServers())) {
                destination.awaitLeaders(topic, PROMOTED_PARTITIONS);
                try (var writer = new SteadyWriter(
                        clients,
                        topic,
                        PROMOTED_PARTITIONS,
                        PROMOTED_PARTITIONS,
                        Duration.ofMillis(1).dividedBy(4),
                        "")) {
                    writer.awaitProgress();
                    writer.takeLongestWait();
                    link.promote();
                    writer.awaitProgress();
                    samples.add(
                            "longest write during the promotion of " + PROMOTED_PARTITIONS + " partitions, s",
                            writer.takeLongestWait().toNanos() / 1e9);
                    List<Map<Long, String>> acknowledged = writer.finish();
                    assertThat(TopicContents.read(clients, topic)).isEqualTo(acknowledged);
                }
            }
            delete(topic);
        }

        /** The first backlog is the warm-up, and covers the copier's start. The second is timed from the resumption. */
        private double catchUpRate(TopicCopier copier, String topic) throws Exception {
            var records = new NumberedRecords(source, BenchmarkClient.KAFKA, topic, RECORD_BYTES);
            await().atMost(BenchmarkCluster.TIMEOUT).until(() -> {
                copier.requireAlive();
                return destination.admin().listTopics().names().get().contains(topic);
            });
            destination.awaitLeaders(topic, PARTITIONS);
            copyBacklog(copier, topic, records);
            double rate = copyBacklog(copier, topic, records);
            records.expectCopyOn(destination);
            return rate;
        }

        private double copyBacklog(TopicCopier copier, String topic, NumberedRecords records) throws Exception {
            copier.pause();
            records.write(options.megabytes, Map.of(), 1);
            long backlog = records.written() - destination.sumOfEndOffsets(topic, PARTITIONS);
            long startNs = System.nanoTime();
            copier.resume();
            await().atMost(BenchmarkCluster.TIMEOUT)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> {
                        copier.requireAlive();
                        return destination.sumOfEndOffsets(topic, PARTITIONS) >= records.written();
                    });
            return backlog * 1e3 * RECORD_BYTES / (System.nanoTime() - startNs);
        }

        /** A round's length of warm-up comes first. */
        private void addLag(String what, CopyLag lag, double megabytesPerSecond) {
            lag.measure(megabytesPerSecond, options.roundSeconds);
            CopyLag.Result result = lag.measure(megabytesPerSecond, 2 * options.roundSeconds);
            samples.add(what + ", p99 lag, ms", result.p99Ms());
            samples.add(what + ", written, MB/s", result.megabytesPerSecond());
        }

        private String createTopic(int partitions) throws Exception {
            String topic = "copied-" + UUID.randomUUID();
            source.createTopic(topic, partitions);
            return topic;
        }

        private void delete(String... topics) throws Exception {
            for (BenchmarkCluster cluster : List.of(source, destination)) {
                cluster.requireAllInSync();
                for (String topic : topics) {
                    cluster.deleteTopic(topic);
                }
            }
        }
    }
}
