package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;

/** Tiering, backups and restores as stock clients and the commands see them, on any back end. */
abstract class StoreScenarios extends StoreFixture {
    abstract void beginOutage() throws IOException;

    abstract void endOutage() throws IOException;

    @Test
    void recordsThatLeftTheDiskAreReadAndDeletionsReachTheStore() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();

        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
        assertThat(offset(OffsetSpec.forTimestamp(0))).isZero();
        int stored = segmentObjects();
        clients.admin
                .deleteRecords(Map.of(PARTITION, RecordsToDelete.beforeOffset(150)))
                .all()
                .get();
        assertThat(offset(OffsetSpec.earliest())).isEqualTo(150);
        await().atMost(StockClients.TIMEOUT).until(() -> segmentObjects() < stored);
        clients.admin.deleteTopics(List.of("t")).all().get();
        await().atMost(StockClients.TIMEOUT).until(() -> segmentObjects() == 0);
    }

    @Test
    void aNewReplicaCopiesOnlyWhatTheStoreLacksAndThenServesAll() throws Exception {
        startTiered(2, Map.of());
        awaitTiering();

        clients.admin
                .alterPartitionReassignments(Map.of(PARTITION, Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all()
                .get();
        await().atMost(StockClients.TIMEOUT)
                .until(() -> clients.partitions("t").get(0).replicas().size() == 1
                        && clients.partitions("t").get(0).leader().id() == 2);

        assertThat(offset(OffsetSpec.earliestLocal())).isPositive();
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void anOutageStopsNoWriteAndIsReported() throws Exception {
        start(1, Map.of());
        millrace("store check", cluster).exits(0);
        beginOutage();
        fill();

        await().atMost(StockClients.TIMEOUT)
                .until(() -> metric("millrace_remote_upload_lag_bytes") > 0
                        && metric("millrace_remote_errors_total{operation=\"upload\"}") > 0);
        assertThat(millrace("store check", cluster).exits(1).out()).contains("Broker 1: ");
        assertThat(millrace("doctor", cluster).exits(1).out()).contains("cannot write to the object store");
        assertThat(offset(OffsetSpec.earliestLocal())).isZero();

        endOutage();
        awaitTiering();
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void aClusterIsRestoredFromTheStoreAloneIntoASmallerOne() throws Exception {
        startTiered(3, Map.of("backup.enable", "true"));
        clients.createTopic("plain", Map.of(), List.of(List.of(3, 2, 1)));
        clients.write("plain", 0, List.of("early"));
        clients.admin
                .alterConsumerGroupOffsets("g", Map.of(PARTITION, new OffsetAndMetadata(7)))
                .all()
                .get();
        millrace("backup now", cluster).exits(0);
        clients.write("plain", 0, List.of("after the cut"));
        stop();

        TestCluster target = keep(TestCluster.of(1, accessSettings()).start());
        millrace("restore --from " + url(), target).exits(0);
        StockClients restored = keep(new StockClients(target.bootstrapServers()));

        assertThat(restored.read("t", 0)).isEqualTo(VALUES);
        assertThat(restored.read("plain", 0)).containsExactly("early");
        assertThat(restored.admin
                        .listConsumerGroupOffsets("g")
                        .partitionsToOffsetAndMetadata()
                        .get())
                .hasEntrySatisfying(
                        PARTITION, committed -> assertThat(committed.offset()).isEqualTo(7));
        assertThat(millrace("restore --from " + url(), target).exits(1).err()).contains("Nothing is restored");
    }

    @Test
    void anotherClustersPrefixIsRefusedAndLeftAlone() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();
        stop();
        int stored = segmentObjects();

        start(1, Map.of("remote.storage.sweep.interval.ms", "100"));
        fill();

        assertThat(millrace("store check", cluster).exits(1).out()).contains("belongs to another cluster");
        assertThat(millrace("store claim", cluster).exits(1).err()).contains("belongs to another cluster");
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
        assertThat(segmentObjects()).isEqualTo(stored);
    }
}
