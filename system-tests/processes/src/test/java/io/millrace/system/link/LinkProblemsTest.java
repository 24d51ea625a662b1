package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.testkit.FreePorts;
import io.millrace.v1.LinkTopic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Bad input stops only what it concerns, and deletes nothing. */
@Tag("slow")
class LinkProblemsTest extends LinkFixture {
    @Test
    void anUnreachableSourceIsShownUntilItsAddressIsCorrected() throws Exception {
        fill(name, "a");
        String closed = "127.0.0.1:" + FreePorts.next();

        assertThat(link(options().setSourceBootstrapServers(closed)).getProblem())
                .contains(closed, "cannot be reached");
        eventually(() -> assertThat(get(target.links.describe(name)).getProblemsList())
                .singleElement()
                .asString()
                .contains(closed, "cannot be reached"));
        assertThat(metric("link_problems")).isEqualTo(1);

        get(target.links.alter(name, options().build()));
        awaitCopy(name);
        eventually(() -> assertThat(metric("link_problems")).isZero());
    }

    @Test
    void badOptionsCreateNoLink() throws Exception {
        assertThatThrownBy(() -> link(options().setSourceBootstrapServers("127.0.0.1")))
                .hasMessageContaining("is not HOST:PORT");
        assertThatThrownBy(() -> link(options().setSourceBootstrapServers(target.servers)))
                .hasMessageContaining("The source is this cluster");
        assertThatThrownBy(() -> link(options().setThrottle(-1))).hasMessageContaining("bytes a second");
        assertThatThrownBy(() -> get(target.links.create("a b", options().build())))
                .hasMessageContaining("is no link name");
        assertThat(get(target.links.list())).isEmpty();
    }

    @Test
    void aTopicThatHoldsRecordsHereIsLeftAloneAndAnEmptyOneIsReplaced() throws Exception {
        String taken = name + "-taken";
        fill(name, "copied");
        fill(taken, "theirs");
        createTopic(target, name, 3, Map.of());
        createTopic(target, taken, 1, Map.of());
        target.write(taken, "ours");

        link();

        assertThat(target.read(name)).containsExactly("0=copied");
        target.awaitProblem(name, taken, "already holds records");
        assertThat(target.status(name, taken).getState()).isEqualTo(LinkTopic.State.STATE_NOT_COPIED);
        target.write(taken, "still ours");
        assertThat(target.read(taken)).containsExactly("0=ours", "1=still ours");
        assertThat(source.read(taken)).containsExactly("0=theirs");
    }

    @Test
    void aTopicThatIsDeletedAndCreatedAgainAtTheSourceStopsOnlyItself() throws Exception {
        String other = name + "-other";
        fill(name, "old", "older");
        fill(other, "a");
        link();

        get(source.stock.admin.deleteTopics(List.of(name)).all());
        target.awaitProblem(name, name, "has been deleted at the source");
        fill(name, "x", "y", "z");
        target.awaitProblem(name, name, "deleted and created again");

        source.write(other, "b");
        awaitCopy(other);
        assertThat(target.read(name)).containsExactly("0=old", "1=older");
        assertThatThrownBy(() -> target.write(name, "refused")).hasMessageContaining("deleted and created again");

        get(target.stock.admin.deleteTopics(List.of(name)).all());
        awaitCopy(name);
        assertThat(target.read(name)).containsExactly("0=x", "1=y", "2=z");
    }

    @Test
    void changesThatOnlyTheSourceCanMakeAreRefusedUntilThePromotion() throws Exception {
        fill(name, "a", "b");
        link();

        for (Future<?> change : changeTopicHere()) {
            assertThatThrownBy(() -> get(change)).hasCauseInstanceOf(PolicyViolationException.class);
        }
        assertThat(target.stock.partitions(name)).hasSize(1);
        assertThat(target.read(name)).containsExactly("0=a", "1=b");

        promote(target, promotion());
        for (Future<?> change : changeTopicHere()) {
            get(change);
        }
        assertThat(target.read(name)).containsExactly("1=b");
    }

    private List<Future<?>> changeTopicHere() {
        return List.of(
                target.stock
                        .admin
                        .createPartitions(Map.of(name, NewPartitions.increaseTo(2)))
                        .all(),
                target.stock
                        .admin
                        .deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(1)))
                        .all(),
                target.stock.setConfig(ConfigResource.Type.TOPIC, name, "retention.ms", "86400000"));
    }
}
