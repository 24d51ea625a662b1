package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import io.millrace.client.MillraceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace broker safe-to-stop. */
@Tag("slow")
class SafeToStopTest {
    @TempDir
    Path directory;

    @Test
    void oneNodeOfThreeCanBeSparedButNoSecondUntilItIsBack() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, VOTER, VOTER)) {
            cluster.place("orders", 1, 2, 3);
            assertThat(cluster.millrace("broker safe-to-stop 3").exits(0).out()).isEqualTo("Node 3 is safe to stop.\n");

            cluster.nodes.stop(3);
            assertThat(cluster.millrace("broker safe-to-stop 2").exits(1).out())
                    .contains("Node 2 is not safe to stop.", "voter 3 is silent")
                    .contains("orders-0: replicas 1,2,3; in sync 1,2; needs 2", "Out of sync or silent: broker 3.");
            assertThat(isSafe(cluster, 3)).isTrue();

            cluster.nodes.start();
            cluster.awaitWholeIsrs();
            assertThat(isSafe(cluster, 2)).isTrue();

            cluster.nodes.stop(2);
            cluster.nodes.stop(3);
            assertThat(cluster.millrace("broker safe-to-stop 1").exits(1).out()).contains("quorum is down");
        }
    }

    @Test
    void anOnlyReplicaOrAnOnlyVoteStandsInTheWay() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, BROKER, BROKER)) {
            cluster.place("lone", 2);

            JsonObject report = cluster.millrace("broker safe-to-stop 2 --json")
                    .exits(1)
                    .json()
                    .getAsJsonObject();
            assertThat(report.get("quorum_objection").isJsonNull()).isTrue();
            assertThat(report.getAsJsonArray("partitions"))
                    .extracting(each -> each.getAsJsonObject().get("topic").getAsString())
                    .containsExactly("lone");
            assertThat(cluster.admin.operations().checkStop(1).join().getQuorumObjection())
                    .isEqualTo("It is the quorum's only voter.");
            assertThat(isSafe(cluster, 3)).isTrue();
            assertThat(cluster.millrace("broker safe-to-stop 9").exits(1).err())
                    .isEqualTo("Node 9 is neither a registered broker nor a voter.\n");
            // A refusal that is not certain would be retried until the time-out.
            assertThatThrownBy(() -> cluster.admin.operations().checkStop(9).join())
                    .cause()
                    .isInstanceOfSatisfying(
                            MillraceException.class,
                            refusal -> assertThat(refusal.mayHaveTakenEffect()).isFalse());
        }
    }

    /** The session outlasts the test, so the image goes on showing the silent broker as in sync. */
    @Test
    void aReplicaThatHasFallenSilentDoesNotCountThoughItIsNotYetFenced() {
        var settings = Map.of("broker.session.timeout.ms", "600000", "broker.heartbeat.interval.ms", "100");
        try (var cluster = new OperatedCluster(directory, settings, VOTER, BROKER)) {
            int mute = cluster.nodes.addNode(BROKER, Map.of("broker.heartbeat.interval.ms", "300000"));
            cluster.place("orders", 1, 2, mute);
            cluster.place("pair", 2, mute);

            var verdict = cluster.admin.operations().checkStop(2).join();

            assertThat(verdict.getSafe()).isFalse();
            assertThat(verdict.getPartitions().getFirstList()).singleElement().satisfies(partition -> {
                assertThat(partition.getTopic()).isEqualTo("pair");
                assertThat(partition.getInSyncReplicasList()).containsExactly(2, mute);
            });
            assertThat(verdict.getPartitions().getMissingBrokerIdsList()).containsExactly(mute);
        }
    }

    private static boolean isSafe(OperatedCluster cluster, int nodeId) {
        return cluster.admin.operations().checkStop(nodeId).join().getSafe();
    }
}
