package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.millrace.client.admin.NewTopic;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.system.scripts.Scripts.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace broker drain, and millrace balance. */
@Tag("slow")
class DrainTest {
    private static final Map<String, String> BALANCER_OFF = Map.of("balancer.enable", "false");

    @TempDir
    Path directory;

    @Test
    void aBrokerIsEmptiedAndAfterACancelIsFilledOnRequest() throws IOException {
        try (var cluster = new OperatedCluster(directory, BALANCER_OFF, VOTER, BROKER, BROKER)) {
            cluster.create(NewTopic.named("orders").partitions(6).replicationFactor(2));

            assertThat(cluster.millrace("broker drain 3").exits(0).out())
                    .isEqualTo("Broker 3 is empty; 4 replicas moved.\n");
            assertThat(cluster.replicasOn(3)).isZero();
            assertThat(cluster.partitions()).allMatch(each -> each.isr().size() == 2);
            assertThat(cluster.millrace("broker drain 2").exits(1).err())
                    .hasLineCount(1)
                    .contains("too few replicas", "orders-0 needs 2");
            assertThat(cluster.millrace("broker drain 9").exits(1).err()).isEqualTo("Broker 9 is not registered.\n");
            assertThat(cluster.image().brokers())
                    .filteredOn(RegisteredBroker::draining)
                    .map(RegisteredBroker::id)
                    .containsExactly(3);

            assertThat(cluster.millrace("broker drain 3 --cancel").exits(0).out())
                    .contains("is cancelled");
            assertThat(cluster.millrace("balance --dry-run").exits(0).out())
                    .contains("The balancer is off", "moves planned:")
                    .containsPattern("orders +\\d +[12],[12] +\\S*3\\S* +0 +even out replicas");
            assertThat(cluster.replicasOn(3)).isZero();

            assertThat(cluster.millrace("balance").exits(0).out())
                    .contains("No moves are planned.")
                    .containsPattern("3 +- +live +4 +2");
            assertThat(List.of(1, 2, 3)).map(cluster::replicasOn).containsOnly(4L);
        }
    }

    @Test
    void workThatIsHeldBackSaysWhyAndADrainEndsWhenAnotherCancelsIt() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, BROKER)) {
            cluster.place("lone", 2);
            cluster.stop(2);
            assertThat(cluster.millrace("balance").exits(1).out()).contains("Held back: Rebalancing waits until");

            Run drain = cluster.millrace("broker drain 2").awaitOutput("there is no leader to copy from (lone-0)");
            cluster.admin.operations().cancelDrain(2).join();

            assertThat(drain.exits(1).err())
                    .containsOnlyOnce("0 of 1 replica moved, 0 under way\n")
                    .contains("was cancelled, with 1 replica left")
                    .doesNotContain("\r");
        }
    }

    @Test
    void manuallyAssignedReplicasAreBalancedOnlyOnceReleased() throws IOException {
        try (var cluster = new OperatedCluster(directory, BALANCER_OFF, VOTER, BROKER)) {
            cluster.create(NewTopic.named("orders").replicas(Collections.nCopies(4, List.of(1))));
            assertThat(cluster.admin.operations().describeBalance().join().getPlannedCount())
                    .isZero();

            assertThat(cluster.millrace("balance --release nope").exits(1).err())
                    .contains("nope");
            assertThat(cluster.millrace("balance --release orders --dry-run")
                            .exits(1)
                            .err())
                    .contains("does not go with --dry-run");
            cluster.millrace("balance --release orders").exits(0);

            JsonObject plan =
                    cluster.millrace("balance --dry-run --json").exits(0).json().getAsJsonObject();
            assertThat(plan.getAsJsonArray("planned"))
                    .map(move -> move.getAsJsonObject().get("to").toString())
                    .containsExactly("[2]", "[2]");
        }
    }
}
