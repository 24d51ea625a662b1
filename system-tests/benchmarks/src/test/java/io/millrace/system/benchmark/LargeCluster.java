package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.BalancerPlan;
import io.millrace.metadata.balance.ClusterLoad;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.ControllerSettings;
import io.millrace.metadata.controller.FeedLimits;
import io.millrace.metadata.controller.MetadataFeeds;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Prober;
import io.millrace.runtime.net.NettyLoop;
import io.netty.channel.DefaultEventLoop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Times the production balancer and controller on the metadata of a hundred brokers, with no broker behind it. The slowest
 * round of a task is mostly the first, before the code is compiled.
 */
final class LargeCluster {
    private static final int BROKERS = 100;
    private static final int RACKS = 4;
    private static final int PARTITIONS_PER_TOPIC = 100;
    private static final long DAY_MS = 86_400_000;
    private static final BalanceSettings SETTINGS =
            new BalanceSettings(true, true, 15_000, 10_000, 4, 90, 0, 0, 900_000, 40);
    private static final BalanceSettings FIXED_LEADERS =
            new BalanceSettings(true, false, 15_000, 10_000, 4, 90, 0, 0, 900_000, 40);

    private final Map<String, List<Double>> timesMs = new LinkedHashMap<>();
    private final ClusterImage image;
    private final Map<Integer, LoadReport> reports;

    private LargeCluster(int topics) {
        var records = new ArrayList<MetadataRecord>();
        IntStream.range(0, BROKERS)
                .forEach(id -> records.add(new BrokerChanged(broker(id, RegisteredBroker.State.ACTIVE))));
        var random = new Random(1);
        for (int topic = 0; topic < topics; topic++) {
            var id = new UUID(random.nextLong(), random.nextLong());
            records.add(new TopicCreated(id, "topic-" + topic, Map.of()));
            // The same steps for a whole topic give every broker the same counts, and each replica a rack of its own.
            int second = 1 + RACKS * random.nextInt(BROKERS / RACKS);
            int third = 2 + RACKS * random.nextInt(BROKERS / RACKS);
            for (int index = 0; index < PARTITIONS_PER_TOPIC; index++) {
                var replicas = List.of(index, (index + second) % BROKERS, (index + third) % BROKERS);
                records.add(new PartitionChanged(
                        new PartitionId(id, index),
                        new Partition(replicas, replicas, List.of(), replicas, index, 0, 0, 2, false, null)));
            }
        }
        // As a controller loads it, with nothing shared.
        image = MetadataCodec.decodeSnapshot(MetadataCodec.encode(new MetadataChange(records.size(), records)));
        reports = reportsOn(image, random);
    }

    /** Takes the number of topics and of rounds. */
    public static void main(String[] arguments) throws Exception {
        var cluster = new LargeCluster(Integer.parseInt(arguments[0]));
        for (int round = 0; round < Integer.parseInt(arguments[1]); round++) {
            cluster.decideFailure(round % BROKERS);
            cluster.failOver("Fail over", true);
            cluster.failOver("Fail over, and every broker needs a snapshot", false);
            cluster.planForAll();
        }
        System.gc();
        long heapBytes =
                Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        cluster.timesMs.forEach((task, times) -> {
            Collections.sort(times);
            System.out.println(task + ", median, ms\t" + times.get(times.size() / 2));
            System.out.println(task + ", slowest, ms\t" + times.get(times.size() - 1));
        });
        System.out.printf(
                Locale.ROOT,
                "Heap in use for %,d partitions, MiB\t%d%n",
                cluster.image.partitionCount(),
                heapBytes >> 20);
    }

    private void planForAll() {
        ClusterImage joined = with(
                new BrokerChanged(broker(BROKERS, RegisteredBroker.State.ACTIVE)),
                new RebalanceStateChanged(RebalanceState.AUTOMATIC));
        plan(
                "Plan the next moves after a broker joins",
                () -> Balancer.next(joined, load(Set.of()), SETTINGS),
                PartitionReassignment.Cause.REPLICA_COUNTS);
        plan(
                "Plan a dry run of up to 1,000 moves",
                () -> Balancer.preview(joined, load(Set.of()), SETTINGS),
                PartitionReassignment.Cause.REPLICA_COUNTS);
        ClusterImage withFencedBroker = with(new BrokerChanged(broker(1, RegisteredBroker.State.FENCED)));
        plan(
                "Plan a repair",
                () -> Balancer.next(withFencedBroker, load(Set.of()), SETTINGS),
                PartitionReassignment.Cause.REPAIR);
        plan(
                "Plan for an overloaded broker",
                () -> Balancer.next(image, load(Set.of(0)), SETTINGS),
                PartitionReassignment.Cause.TRAFFIC);
        plan(
                "Plan for an overloaded broker whose leaders must stay",
                () -> Balancer.next(image, load(Set.of(0)), FIXED_LEADERS),
                PartitionReassignment.Cause.TRAFFIC);
    }

    private void plan(String task, Supplier<BalancerPlan> planning, PartitionReassignment.Cause expected) {
        long startNs = System.nanoTime();
        BalancerPlan plan = planning.get();
        note(task, System.nanoTime() - startNs);
        assertThat(plan.reassignments())
                .as(task)
                .anyMatch(planned -> planned.reassignment().cause() == expected);
    }

    /** Timed from the refused connection. */
    private void decideFailure(int victim) throws Exception {
        var thread = new DefaultEventLoop();
        try {
            var refused = new CompletableFuture<Boolean>();
            var probed = new CompletableFuture<Void>();
            Prober prober = address -> {
                if (address.port() != victim) {
                    return new CompletableFuture<>();
                }
                probed.complete(null);
                return refused;
            };
            var fenced = new CompletableFuture<ClusterImage>();
            var decidedNs = new AtomicLong();
            var loop = new NettyLoop(thread, fenced::completeExceptionally);
            var log = new InstantLog(image, own -> controller(loop, own, prober, Runnable::run), (committed, atNs) -> {
                if (!committed.isActive(victim) && decidedNs.compareAndSet(0, atNs)) {
                    fenced.complete(committed);
                }
            });
            log.controller.onElected(1);
            probed.get(1, TimeUnit.MINUTES);

            long startNs = System.nanoTime();
            refused.complete(true);
            ClusterImage after = fenced.get(1, TimeUnit.MINUTES);
            note("Decide a broker's failure", decidedNs.get() - startNs);
            note("Decide it, and encode and apply the change", System.nanoTime() - startNs);

            assertThat(after.topics().stream()
                            .flatMap(topic -> topic.partitions().stream())
                            .allMatch(partition ->
                                    partition.hasLeader() && !partition.isr().contains(victim)))
                    .isTrue();
        } finally {
            thread.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
        }
    }

    /** Its sessions never time out, and its balancer never runs. */
    static Controller controller(Loop loop, MetadataLog log, Prober prober, Executor encoder) {
        var settings = new ControllerSettings(
                "large", 0, DAY_MS, false, Map.of(), any -> SETTINGS, List.of(), FinalizedFeatures.NEWEST);
        return new Controller(
                settings,
                loop,
                log,
                prober,
                plan -> {},
                new MetadataFeeds(FeedLimits.DEFAULT, loop, encoder, new Random()::nextLong));
    }

    private void failOver(String task, boolean brokersHaveImages) throws Exception {
        ControllerFailover.Times times = ControllerFailover.run(image, brokersHaveImages);
        note(task + ": longest time without a heartbeat", times.longestSilenceNs());
        note(task + ": until all brokers are current", times.untilCurrentNs());
    }

    private void note(String task, long tookNs) {
        timesMs.computeIfAbsent(task, key -> new ArrayList<>()).add(tookNs / 1e6);
    }

    private ClusterImage with(MetadataRecord... records) {
        return image.apply(new MetadataChange(image.version(), List.of(records)));
    }

    private ClusterLoad load(Set<Integer> overloaded) {
        return new ClusterLoad(
                reports,
                IntStream.rangeClosed(0, BROKERS).boxed().collect(Collectors.toMap(id -> id, id -> DAY_MS)),
                overloaded);
    }

    private static RegisteredBroker broker(int id, RegisteredBroker.State state) {
        var registration = new BrokerRegistration(
                id,
                new UUID(1, id),
                Set.of(new UUID(2, id)),
                "rack-" + id % RACKS,
                Map.of("A", new Address("localhost", id)),
                "A",
                1,
                2,
                false,
                0);
        return new RegisteredBroker(registration, id, state, false, false);
    }

    /** Every replica has a size and traffic. Broker 0 has by far the most readers. */
    private static Map<Integer, LoadReport> reportsOn(ClusterImage image, Random random) {
        List<LoadReport.Builder> reports = Stream.generate(() -> LoadReport.newBuilder()
                        .addDirectories(LoadReport.Directory.newBuilder().setUsableBytes(1L << 44)))
                .limit(BROKERS)
                .toList();
        for (Topic topic : image.topics()) {
            for (int index = 0; index < topic.partitionCount(); index++) {
                long size = 1L + random.nextInt(1 << 30);
                for (int id : topic.partition(index).replicas()) {
                    reports.get(id)
                            .addTopicIdHigh(topic.id().getMostSignificantBits())
                            .addTopicIdLow(topic.id().getLeastSignificantBits())
                            .addPartition(index)
                            .addDirectory(0)
                            .addSizeBytes(size)
                            .addWriteRate(random.nextInt(10_000))
                            .addReadRate(id == 0 && random.nextInt(5) == 0 ? 1_000_000 : random.nextInt(10_000));
                }
            }
        }
        return IntStream.range(0, BROKERS)
                .boxed()
                .collect(Collectors.toMap(id -> id, id -> reports.get(id).build()));
    }
}
