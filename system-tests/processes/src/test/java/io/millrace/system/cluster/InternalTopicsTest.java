package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.ErrorCode;
import io.millrace.metadata.image.Topic;
import io.millrace.testkit.TestCluster;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class InternalTopicsTest {
    @Test
    void theirReplicationFactorGrowsAsBrokersJoin() {
        try (var cluster =
                TestCluster.of(1, Map.of("offsets.topic.num.partitions", "4")).start()) {
            var broker = cluster.broker(1);
            assertThat(broker.groups().findCoordinator("g").join().value()).isEqualTo(1);

            for (int factor = 2; factor <= 3; factor++) {
                int expected = factor;
                cluster.addNode("broker");
                await().atMost(StockClients.TIMEOUT)
                        .untilAsserted(() -> assertThat(broker.metadata()
                                        .image()
                                        .topic("__consumer_offsets")
                                        .partitions())
                                .allMatch(each -> each.isr().size() == expected));
            }
        }
    }

    @Test
    void theyAreCreatedOnTheAvailableBrokersUnlessTheFactorWasSet() {
        try (var cluster = TestCluster.of(2, Map.of("transaction.state.log.replication.factor", "3"))
                .start()) {
            var broker = cluster.broker(2);

            assertThat(broker.groups().findCoordinator("g").join().value()).isIn(1, 2);
            var refused = broker.transactions().findCoordinator("t").join();

            Topic offsets = broker.metadata().image().topic("__consumer_offsets");
            assertThat(offsets.partitionCount()).isEqualTo(50);
            assertThat(offsets.replicationFactor()).isEqualTo(2);
            assertThat(offsets.configs()).containsEntry("cleanup.policy", "compact");
            assertThat(refused.error()).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);
            assertThat(refused.message()).contains("replication factor of 3");
        }
    }
}
