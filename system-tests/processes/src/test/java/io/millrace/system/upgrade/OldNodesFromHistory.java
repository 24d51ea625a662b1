package io.millrace.system.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.v1.DescribeUpgradeResponse;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Processes of the previous release in clusters that this release starts. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class OldNodesFromHistory extends ScriptFixture {
    @AutoClose
    private ProcessCluster cluster;

    @Test
    void anOldFoundingVoterKeepsANewClusterAtLevel1() throws Exception {
        cluster = new ProcessCluster(directory);
        cluster.setScriptDirectory(3, Distribution.previous().bin());
        cluster.start();
        for (int id : cluster.layout.nodeIds()) {
            awaitOutput(id, "is ready");
        }

        // The client starts at the old broker, which lacks these calls.
        try (var admin = Admin.connect(cluster.layout.address(3).toString())) {
            DescribeUpgradeResponse status = admin.features().describeUpgrade().join();
            assertThat(status.getLevel()).isOne();
            assertThat(status.getObstaclesList()).singleElement().asString().matches(".*ode 3,? runs release 0.1.0.*");
            assertThatThrownBy(() -> admin.features().finalizeUpgrade().join())
                    .hasMessageContaining("runs release 0.1.0");
        }
        assertThat(scripts.start("millrace", "upgrade status --bootstrap-server", cluster.layout.address(3))
                        .exits(0)
                        .out())
                .containsPattern("1 .* 1-2\n2 .* 1-2\n3 .* 1-1\n");
        // Any of the three may have been the first active controller.
        assertThat(cluster.output(1) + cluster.output(2) + cluster.output(3))
                .containsAnyOf(
                        "starts at feature level 1, with default features. Node 3 runs",
                        "Node 3 is the active controller");
        assertThat(cluster.crashed()).isEmpty();
    }

    @Test
    void anOldBrokerAndAnOldVoterAreRefusedByName() throws Exception {
        cluster = new ProcessCluster(directory, 1, Map.of());
        cluster.start();
        awaitOutput(1, "is ready");

        int broker = addOldNode("broker");
        await().atMost(Scripts.TIMEOUT).until(() -> cluster.crashed().contains(broker));
        assertThat(cluster.stop(broker)).isEqualTo(78);
        assertThat(cluster.output(broker)).contains("broker " + broker + " runs release 0.1.0");

        int voter = addOldNode("controller");
        awaitOutput(1, "Rejected a controller: node " + voter + " runs release 0.1.0");
        try (var admin = Admin.connect(cluster.layout.address(1).toString())) {
            assertThatThrownBy(() -> admin.cluster()
                            .addVoter(
                                    voter,
                                    cluster.layout.controllerAddress(voter).toString())
                            .join())
                    .hasMessageContaining("Node " + voter + " runs release 0.1.0");
            assertThat(admin.features().describeUpgrade().join().getNodesList()).hasSize(1);
        }
    }

    private int addOldNode(String roles) throws Exception {
        int id = cluster.layout.addNode(roles, Map.of());
        cluster.layout.format(id);
        cluster.setScriptDirectory(id, Distribution.previous().bin());
        cluster.start(id);
        return id;
    }

    private void awaitOutput(int id, String text) {
        await().atMost(Scripts.TIMEOUT).until(() -> cluster.output(id).contains(text));
    }
}
