package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.UniqueElements;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Millrace's own producer and consumer, while real processes fail. A failed run keeps the nodes' logs. */
class JavaClientFailoverTest {
    private static final List<List<Integer>> LAYOUT = List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2));
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private static ProcessCluster cluster;
    private static Clients stock;
    private static boolean isUnfinished;

    enum Fault {
        KILL,
        FREEZE,
        STOP
    }

    @BeforeContainer
    static void start() throws IOException {
        cluster = new ProcessCluster(
                Files.createTempDirectory("millrace-failover"), Map.of("offsets.topic.num.partitions", "3"));
        cluster.start();
        stock = new Clients(cluster.layout.bootstrapServers());
        stock.awaitBrokers(3);
    }

    @AfterContainer
    static void stop() throws IOException {
        cluster.close();
        stock.close();
        if (!isUnfinished) {
            try (Stream<Path> files = Files.walk(cluster.layout.folder())) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    @Provide
    Arbitrary<List<Fault>> everyFault() {
        return Arbitraries.shuffle(Fault.values());
    }

    @Property(seed = "1", tries = 2, shrinking = ShrinkingMode.OFF)
    void eachRecordIsWrittenAndReadOnceAndInOrder(
            @ForAll("everyFault") List<Fault> faults,
            @ForAll @Size(3) @UniqueElements List<@IntRange(min = 1, max = 3) Integer> victims)
            throws Exception {
        isUnfinished = true;
        String topic = "numbers-" + TOPICS.incrementAndGet();
        stock.createTopic(topic, Map.of(), LAYOUT);
        List<Long> counts;
        try (var relay = new NumberRelay(cluster.layout.bootstrapServers(), topic, LAYOUT.size())) {
            relay.awaitProgress();
            for (int i = 0; i < faults.size(); i++) {
                strike(faults.get(i), victims.get(i), relay);
                stock.awaitFullIsr(topic);
                stock.awaitFullIsr("__consumer_offsets");
            }
            relay.awaitProgress();
            counts = relay.finish();
        }
        for (int partition = 0; partition < LAYOUT.size(); partition++) {
            assertThat(stock.read(topic, partition))
                    .isEqualTo(LongStream.range(0, counts.get(partition))
                            .mapToObj(Long::toString)
                            .toList());
        }
        isUnfinished = false;
    }

    private static void strike(Fault fault, int victim, NumberRelay relay) throws IOException {
        switch (fault) {
            case KILL -> cluster.kill(victim);
            case FREEZE -> cluster.freeze(victim);
            case STOP -> assertThat(cluster.stop(victim)).isZero();
        }
        relay.awaitProgress();
        if (fault == Fault.FREEZE) {
            cluster.thaw(victim);
        }
        cluster.start();
    }
}
