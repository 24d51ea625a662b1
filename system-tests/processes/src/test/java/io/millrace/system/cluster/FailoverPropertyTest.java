package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.PropertyOverrides;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.condition.OS;

/**
 * Generated schedules of faults on real processes and real Ratis, while Kafka's client and ours each write and read.
 * Every write succeeds, and is read once, in order and where it was acknowledged. A failed run keeps the nodes' logs.
 */
@Tag("slow")
class FailoverPropertyTest {
    private static final List<List<Integer>> LAYOUT = List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2));
    private static final Map<String, String> CONFIGS = Map.of("segment.bytes", "1048576");
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private static ProcessCluster cluster;
    private static ProxiedNetwork network;
    private static StockClients stock;
    private static boolean isUnfinished;

    private final Set<Integer> frozen = new HashSet<>();

    enum Fault {
        KILL,
        FREEZE,
        STOP,
        RESTART,
        ISOLATE,
        CUT_ONE_WAY
    }

    record InjectedFault(Fault fault, int victim, int thenMs) {}

    @BeforeContainer
    static void start() throws IOException {
        Assumptions.assumeTrue(OS.LINUX.isCurrentOs(), "Only Linux has all of 127.0.0.0/8 on its loopback");
        cluster = new ProcessCluster(
                Files.createTempDirectory("millrace-failover"),
                Map.of("offsets.topic.num.partitions", "3", "replica.lag.time.max.ms", "2000"));
        network = cluster.proxyNetwork();
        cluster.start();
        stock = new StockClients(cluster.layout.bootstrapServers());
        stock.awaitBrokers(3);
    }

    @AfterContainer
    static void stop() throws IOException {
        if (cluster != null) {
            cluster.close();
            network.close();
            stock.close();
            if (!isUnfinished) {
                LogFiles.delete(cluster.layout.directory());
            }
        }
    }

    /** Each fault once, in rounds whose faults overlap. The cluster is healed after each round. */
    @Provide
    Arbitrary<List<List<InjectedFault>>> schedules() {
        Arbitrary<List<Integer>> victims = Arbitraries.of(1, 2, 3).list().ofSize(Fault.values().length);
        Arbitrary<List<Integer>> pauses =
                Arbitraries.of(0, 200, 1000, 3500).list().ofSize(Fault.values().length);
        return Combinators.combine(Arbitraries.shuffle(Fault.values()), victims, pauses, Arbitraries.of(1, 2, 3))
                .as((faults, who, then, perRound) -> com.google.common.collect.Lists.partition(
                        IntStream.range(0, faults.size())
                                .mapToObj(i -> new InjectedFault(faults.get(i), who.get(i), then.get(i)))
                                .toList(),
                        perRound));
    }

    @Property(seed = "1", tries = 1, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    @AddLifecycleHook(PropertyOverrides.class)
    void eachRecordIsWrittenAndReadOnceAndInOrder(@ForAll("schedules") List<List<InjectedFault>> schedule)
            throws Exception {
        isUnfinished = true;
        String ours = "ours-" + TOPICS.incrementAndGet();
        String theirs = "theirs-" + TOPICS.get();
        stock.createTopic(ours, CONFIGS, LAYOUT);
        stock.createTopic(theirs, CONFIGS, LAYOUT);

        try (var relay = new VerifyingClientPair(cluster.layout.bootstrapServers(), ours, LAYOUT.size());
                var writer = new SteadyWriter(stock, theirs, LAYOUT.size(), 50, Duration.ofMillis(1));
                var reader = new TailReader(stock, theirs, LAYOUT.size())) {
            relay.awaitProgress();
            for (List<InjectedFault> round : schedule) {
                for (InjectedFault injectedFault : round) {
                    strike(injectedFault);
                }
                heal();
                relay.awaitProgress();
                writer.awaitProgress();
            }
            stock.awaitFullIsr(ours);
            stock.awaitFullIsr(theirs);
            expectNumbers(ours, relay.finish());
            writer.finishAndVerify(stock, theirs);
            reader.awaitExactly(writer.finish().stream().map(Map::size).toList());
        }
        expectIdenticalReplicas(ours);
        expectIdenticalReplicas(theirs);
        stock.admin.deleteTopics(List.of(ours, theirs)).all().get();
        isUnfinished = false;
    }

    private void strike(InjectedFault injectedFault) throws Exception {
        int victim = injectedFault.victim();
        boolean isUp = cluster.isRunning(victim);
        switch (injectedFault.fault()) {
            case KILL, RESTART -> {
                if (isUp) {
                    cluster.kill(victim);
                    frozen.remove(victim);
                }
                if (injectedFault.fault() == Fault.RESTART) {
                    cluster.start(victim);
                }
            }
            case FREEZE -> {
                if (isUp && frozen.add(victim)) {
                    cluster.freeze(victim);
                }
            }
            case STOP -> {
                if (isUp && !frozen.contains(victim)) {
                    // A JVM that is still starting has no handler for the signal yet.
                    assertThat(cluster.stop(victim)).isIn(0, 143);
                }
            }
            case ISOLATE ->
                cluster.layout.nodeIds().forEach(other -> {
                    network.cut(victim, other);
                    network.cut(other, victim);
                });
            case CUT_ONE_WAY -> network.cut(victim, victim % 3 + 1);
        }
        // How long a fault lasts is part of the schedule.
        Thread.sleep(injectedFault.thenMs());
    }

    private void heal() throws IOException {
        assertThat(cluster.crashed()).as("the nodes that have crashed").isEmpty();
        network.restoreLinks();
        for (int id : frozen) {
            cluster.thaw(id);
        }
        frozen.clear();
        cluster.start();
    }

    private static void expectNumbers(String topic, List<Long> counts) {
        for (int partition = 0; partition < LAYOUT.size(); partition++) {
            assertThat(stock.read(topic, partition))
                    .isEqualTo(LongStream.range(0, counts.get(partition))
                            .mapToObj(Long::toString)
                            .toList());
        }
    }

    private static void expectIdenticalReplicas(String topic) {
        for (int partition = 0; partition < LAYOUT.size(); partition++) {
            String directory = topic + "-" + partition;
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> cluster.layout.nodeIds().stream()
                                    .map(id -> LogFiles.storedBytes(
                                            cluster.layout.logDirectory(id).resolve(directory)))
                                    .distinct()
                                    .count()
                            == 1);
        }
    }
}
