package io.millrace.system.link;

import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.v1.LinkOptions;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The target is a standby site, which takes over and hands back. */
@Tag("slow")
class LinkReversalTest extends LinkFixture {
    @Test
    void theStandbyHandsBackItsRecordsAndOffsets() throws Exception {
        fill(name, "a");
        link();
        promote(target, promotion());
        target.write(name, "b");
        get(target.stock
                .admin
                .alterConsumerGroupOffsets(name, Map.of(new TopicPartition(name, 0), new OffsetAndMetadata(2)))
                .all());

        reverse(false);
        source.write(name, "forwarded");
        source.awaitCopy(name, name, target);
        promote(source, promotion());
        source.write(name, "home");

        assertThat(source.read(name)).containsExactly("0=a", "1=b", "2=forwarded", "3=home");
        assertThat(target.read(name)).containsExactly("0=a", "1=b", "2=forwarded");
        assertThat(source.consume(name, "classic", name, 2)).containsExactly("2=forwarded", "3=home");

        // The standby becomes the copy again.
        get(target.links.reverse(name, options().build(), source.links));
        awaitCopy(name);
        assertThat(target.batches(name)).isEqualTo(source.batches(name));
    }

    @Test
    void recordsThatNeverReachedTheStandbyStayUntilTruncationIsAllowed() throws Exception {
        takeOverWithoutTheLastRecords();

        reverse(false);
        source.awaitProblem(name, name, "offsets 1 to 2", "millrace link alter " + name + " --truncate");
        assertThat(source.read(name)).containsExactly("0=a", "1=lost", "2=also lost");

        get(source.links.alter(name, LinkOptions.newBuilder().setTruncate(true).build()));
        assertHandedBack();
    }

    @Test
    void aReversalThatMayTruncateDeletesThemAtOnce() throws Exception {
        takeOverWithoutTheLastRecords();

        reverse(true);

        assertHandedBack();
    }

    private void takeOverWithoutTheLastRecords() throws Exception {
        fill(name, "a");
        link();
        pause();
        source.write(name, "lost", "also lost");
        promote(target, promotion().setForce(true));
        target.write(name, "b", "c", "d");
    }

    private void reverse(boolean truncates) throws Exception {
        var options = LinkOptions.newBuilder()
                .setSourceBootstrapServers(target.servers)
                .setTruncate(truncates);
        assertThat(get(source.links.reverse(name, options.build(), target.links))
                        .getProblem())
                .isEmpty();
        awaitMetadata();
        assertThat(get(target.links.list())).isEmpty();
    }

    private void assertHandedBack() throws Exception {
        source.awaitCopy(name, name, target);
        source.stock.awaitFullIsr(name);
        assertThat(source.verify(name, name).getEqualRecords()).isEqualTo(4);
        promote(source, promotion());
        source.write(name, "home");
        assertThat(source.read(name)).containsExactly("0=a", "1=b", "2=c", "3=d", "4=home");
    }
}
