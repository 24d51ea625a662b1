package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.PropertyOverrides;
import io.millrace.system.scripts.Scripts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import org.apache.kafka.common.TopicPartitionReplica;

/**
 * Kills a real process while it moves sole replicas between its disks under an idempotent producer, and in the end takes
 * the first directory out as the manual says. A failed run keeps the node's log.
 */
@Tag("slow")
class LogDirMovePropertyTest {
    private static final String TOPIC = "t";
    private static final int PARTITIONS = 4;
    private static final int KILLS = 3;

    @Property(seed = "1", tries = 1, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    @AddLifecycleHook(PropertyOverrides.class)
    void eachRecordIsKeptOnceAndInOrder(@ForAll long seed) throws Exception {
        var random = new Random(seed);
        Path root = Files.createTempDirectory("millrace-moves");
        Path first = root.resolve("first");
        Path second = root.resolve("second");
        var settings =
                Map.of("log.dirs", first + "," + second, "log.append.method", random.nextBoolean() ? "write" : "mmap");
        try (var cluster = new ProcessCluster(root, 1, settings);
                var stock = new StockClients(cluster.layout.bootstrapServers())) {
            cluster.start();
            stock.awaitBrokers(1);
            stock.createTopic(TOPIC, Map.of("segment.bytes", "30000"), Collections.nCopies(PARTITIONS, List.of(1)));
            try (var writer = new SteadyWriter(stock, TOPIC, PARTITIONS, 50, Duration.ZERO)) {
                for (int kill = 0; kill < KILLS; kill++) {
                    writer.awaitProgress();
                    moveAll(stock, first);
                    awaitNoneIn(second);
                    moveAll(stock, second);
                    LockSupport.parkNanos(Duration.ofMillis(random.nextInt(30)).toNanos());
                    cluster.kill(1);
                    cluster.start();
                }
                writer.awaitProgress();
                moveAll(stock, second);
                awaitNoneIn(first);
                writer.finish();

                assertThat(cluster.stop(1)).isZero();
                Files.move(first.resolve("__cluster_metadata"), second.resolve("__cluster_metadata"));
                Files.move(first, root.resolve("removed"));
                var remaining = new HashMap<>(cluster.layout.settings(1));
                remaining.put("log.dirs", second.toString());
                Path config = root.resolve("without-first.properties");
                Scripts.writeProperties(config, remaining);
                try (var reduced = new ProcessCluster(root, id -> config)) {
                    reduced.start(1);
                    writer.finishAndVerify(stock, TOPIC);
                }
            }
        }
        LogFiles.delete(root);
    }

    private static void moveAll(StockClients stock, Path target) throws Exception {
        var moves = new HashMap<TopicPartitionReplica, String>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            moves.put(new TopicPartitionReplica(TOPIC, partition, 1), target.toString());
        }
        stock.admin.alterReplicaLogDirs(moves).all().get();
    }

    /** Neither a replica, nor anything that a move has left. */
    private static void awaitNoneIn(Path logDir) {
        await().atMost(StockClients.TIMEOUT)
                .untilAsserted(() -> assertThat(logDir.toFile().list())
                        .noneMatch(name -> name.matches("t-[0-9]+|.*\\.(future|moved|stray)")));
    }
}
