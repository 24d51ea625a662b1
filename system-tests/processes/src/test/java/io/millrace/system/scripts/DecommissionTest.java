package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.admin.NewTopic;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.node.Node;
import io.millrace.v1.QuorumMember;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace broker decommission. */
@Tag("slow")
class DecommissionTest {
    @TempDir
    Path directory;

    @Test
    void aRunningVoterIsRemovedThroughItsOwnAddressAndASecondRunChangesNothing() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, VOTER, VOTER)) {
            cluster.create(NewTopic.named("orders").partitions(3).replicationFactor(2));
            cluster.stop(3);
            Node leaving = cluster.nodes.launch(3);
            cluster.nodes.awaitAgreement();

            assertThat(cluster.millraceAt(3, "broker decommission 3").exits(0).out())
                    .contains("2 replicas moved", "no longer a voter", "Broker 3 is unregistered");

            assertThat(leaving.failure()).succeedsWithin(Scripts.TIMEOUT);
            assertThatThrownBy(() -> cluster.nodes.stop(3)).hasMessageContaining("has been removed");
            assertThat(cluster.nodes.launch(3).failure()).succeedsWithin(Scripts.TIMEOUT);
            assertThatThrownBy(() -> cluster.nodes.stop(3)).hasMessageContaining("was decommissioned");
            assertGone(cluster, 3);
            assertThat(cluster.millrace("broker decommission 3").exits(0).out())
                    .isEqualTo("Broker 3 has been removed already.\n");
        }
    }

    @Test
    void aDeadVoterIsRemovedOnceItsReplicasHaveSomewhereToGo() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, VOTER, VOTER)) {
            cluster.place("orders", 3, 2, 1);
            cluster.stop(3);

            assertThat(cluster.millrace("broker decommission 3").exits(1).err())
                    .contains("too few replicas", "Add a broker");
            assertThat(cluster.millrace("broker decommission 2").exits(1).err())
                    .contains("Node 2 cannot be removed", "voter 3 is silent");
            assertThat(cluster.millrace("broker decommission 9").exits(1).err()).contains("Node 9 is neither");
            assertThat(cluster.image().brokers()).hasSize(3).noneMatch(RegisteredBroker::draining);
            assertThat(voters(cluster)).containsExactly(1, 2, 3);

            int added = cluster.nodes.addNode(BROKER);
            cluster.millrace("broker decommission 3").exits(0);

            assertGone(cluster, 3);
            assertThat(cluster.image().topic("orders").partition(0).isr()).containsOnly(1, 2, added);
            assertThat(cluster.millrace("doctor").exits(0).out()).isEqualTo("No problems found.\n");
        }
    }

    @Test
    void theOnlyVoterAndTheLastBrokerStay() {
        try (var cluster = new OperatedCluster(directory, Map.of(), BROKER, "controller")) {
            assertThatThrownBy(() ->
                            cluster.admin.operations().checkDecommission(1).join())
                    .hasMessageContaining("No other broker is live.");
            assertThatThrownBy(() ->
                            cluster.admin.operations().checkDecommission(2).join())
                    .hasMessageContaining("It is the quorum's only voter.");
        }
    }

    private static void assertGone(OperatedCluster cluster, int nodeId) {
        cluster.awaitImage(image -> image.broker(nodeId) == null);
        assertThat(cluster.replicasOn(nodeId)).isZero();
        assertThat(voters(cluster)).containsExactly(1, 2);
    }

    private static List<Integer> voters(OperatedCluster cluster) {
        return cluster.admin.cluster().describeQuorum().join().getVotersList().stream()
                .map(QuorumMember::getId)
                .toList();
    }
}
