package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.take;
import static io.millrace.system.client.ClientFixture.takeValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.LogTruncationException;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.testkit.TestCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An unclean election truncates records that consumers have read (KIP-320). */
@Timeout(180)
class TruncationTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.withRoles(List.of("broker", "broker", "controller"), Map.of());

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    @Test
    void aConsumerIsToldTheDivergingOffsetOrResetsToIt() {
        var partition = new TopicPartition(
                clients.topic(shape ->
                        shape.replicas(List.of(List.of(1, 2))).config("unclean.leader.election.enable", "true")),
                0);
        clients.write(partition, List.of("kept"));
        CLUSTER.stop(2);
        clients.write(partition, List.of("lost", "lost too"));
        var strict = clients.reader(partition, builder -> builder.offsetReset(OffsetReset.NONE));
        strict.seek(partition, 0);
        var lenient = clients.reader(partition, builder -> builder.offsetReset(OffsetReset.LATEST));
        lenient.seek(partition, 0);
        take(strict, 3);
        OffsetAndMetadata keptElsewhere = take(lenient, 3).get(2).nextOffset();

        CLUSTER.stop(1);
        CLUSTER.launch(2);
        clients.write(partition, List.of("a", "b", "c"));

        assertThat(takeValues(lenient, 3)).containsExactly("a", "b", "c");
        var latecomer = clients.reader(partition, builder -> builder.offsetReset(OffsetReset.NONE));
        latecomer.seek(partition, keptElsewhere);
        for (var consumer : List.of(strict, latecomer)) {
            assertThatThrownBy(() -> take(consumer, 1))
                    .isInstanceOfSatisfying(
                            LogTruncationException.class,
                            e -> assertThat(e.divergentOffset()).isEqualTo(1));
        }
    }
}
