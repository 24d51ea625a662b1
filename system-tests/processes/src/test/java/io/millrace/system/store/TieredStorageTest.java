package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.kafka.RawKafkaConnection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class TieredStorageTest extends StoreScenarios {
    @Override
    void beginOutage() throws IOException {
        Files.move(root(), directory.resolve("unmounted"));
    }

    @Override
    void endOutage() throws IOException {
        Files.move(directory.resolve("unmounted"), root());
    }

    @Test
    void aDamagedOrMissingObjectIsAnErrorAndNoRecordIsSkipped() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();
        Path damaged = objectAt(0);
        Path missing = objectAt(150);
        flipBit(damaged);
        Files.move(missing, directory.resolve("lost"));

        assertThat(fetchError(0)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        assertThat(fetchError(150)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        assertThat(fetchError(250)).isEqualTo(Errors.NONE);
        assertThat(offset(OffsetSpec.earliest())).isZero();

        flipBit(damaged);
        Files.move(directory.resolve("lost"), missing);
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void afterAnUncleanElectionTheUploadedRecordsStay() throws Exception {
        start(List.of("broker,controller", "broker", "broker"), Map.of("min.insync.replicas", "1"));
        clients.createTopic("t", TIERED, List.of(List.of(2, 3)));
        clients.write("t", 0, VALUES.subList(0, 10));
        cluster.stop(3);
        clients.write("t", 0, VALUES.subList(10, VALUES.size()));
        awaitTiering();
        cluster.stop(2);
        cluster.launch(3);
        cluster.awaitAgreement();

        clients.admin
                .electLeaders(ElectionType.UNCLEAN, Set.of(PARTITION))
                .all()
                .get();
        clients.write("t", 0, List.of("new"));

        List<String> kept = clients.read("t", 0);
        assertThat(kept).hasSizeGreaterThan(300).endsWith("new");
        assertThat(kept.subList(0, kept.size() - 1)).isEqualTo(VALUES.subList(0, kept.size() - 1));
        cluster.start();
        clients.awaitFullIsr("t");
        cluster.stop(3);
        assertThat(clients.read("t", 0)).isEqualTo(kept);
    }

    @Test
    void turningTieringOffDeletesWhatIsOnlyInTheStore() throws Exception {
        startTiered(1, Map.of());
        awaitTiering();

        assertThatThrownBy(() -> setTopicConfig("remote.storage.enable", "false"))
                .hasMessageContaining("remote.log.delete.on.disable");
        setTopicConfig("remote.log.delete.on.disable", "true");
        setTopicConfig("remote.storage.enable", "false");

        await().atMost(StockClients.TIMEOUT).until(() -> segmentObjects() == 0);
        assertThat(offset(OffsetSpec.earliest()))
                .isGreaterThanOrEqualTo(300)
                .isEqualTo(offset(OffsetSpec.earliestLocal()));
    }

    private void setTopicConfig(String name, String value) throws Exception {
        clients.setConfig(ConfigResource.Type.TOPIC, "t", name, value).get();
    }

    /** Kafka's consumer hides this error, and tries again. */
    private Errors fetchError(long offset) throws Exception {
        var partition =
                new FetchRequestData.FetchPartition().setFetchOffset(offset).setPartitionMaxBytes(1 << 20);
        var request = new FetchRequestData()
                .setMaxWaitMs(30_000)
                .setMinBytes(1)
                .setTopics(
                        List.of(new FetchRequestData.FetchTopic().setTopic("t").setPartitions(List.of(partition))));
        try (var wire = new RawKafkaConnection(cluster.address(1))) {
            return Errors.forCode(wire.call(request, 12, FetchResponseData.class)
                    .responses()
                    .get(0)
                    .partitions()
                    .get(0)
                    .errorCode());
        }
    }
}
