package io.millrace.system.link;

import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.cluster.SteadyWriter;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.PromoteLinkRequest;
import io.millrace.v1.PromoteLinkResponse;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Promotions that succeed, are refused or are forced. */
@Tag("slow")
class LinkPromotionTest extends LinkFixture {
    @Test
    void aProducerThatHasMovedSeesNoErrorGapOrDuplicate() throws Exception {
        createTopic(source, name, 4, Map.of());
        link();
        try (var writer = new SteadyWriter(target.stock, name, 4, 20, Duration.ofMillis(1))) {
            writer.awaitProgress();
            promote(target, promotion());
            long sourceEnd = source.endOffset(name, 0);
            writer.awaitProgress();

            writer.finishAndVerify(target.stock, name);
            assertThat(source.endOffset(name, 0)).isPositive().isEqualTo(sourceEnd);
        }
        assertThat(target.verify(name, name).getProblem()).isEmpty();
    }

    @Test
    void aProducerThatWritesToTheSourceIsNamedAndTheCopyGoesOn() throws Exception {
        createTopic(source, name, 1, Map.of());
        link();
        var direct = source.producer(Map.of());
        LinkSide.send(direct, name, "a");
        awaitCopy(name);

        assertRefused(promotion().setQuietMs(600_000), "still writes to the source directly");

        LinkSide.send(direct, name, "b");
        awaitCopy(name);
        promote(target, promotion());
        assertThat(target.read(name)).containsExactly("0=a", "1=b");
    }

    @Test
    void anOpenTransactionIsNamedAndTheCopyGoesOn() throws Exception {
        createTopic(source, name, 1, Map.of());
        var producer = source.transactionalProducer(name);
        producer.beginTransaction();
        LinkSide.send(producer, name, "a");
        link();

        assertRefused(promotion(), "has a transaction open at the source, since offset 0.");

        LinkSide.send(producer, name, "b");
        producer.commitTransaction();
        promote(target, promotion());
        assertThat(target.read(name)).containsExactly("0=a", "1=b");
    }

    @Test
    void aForcedPromotionDoesWithoutTheSourceAndAbortsWhatWasOpen() throws Exception {
        fill(name, "plain");
        var producer = source.transactionalProducer(name);
        producer.beginTransaction();
        LinkSide.send(producer, name, "open");
        link();
        SOURCE.stop(2);
        SOURCE.stop(1);
        target.awaitProblem(name, name, "source");

        promote(target, promotion().setForce(true));

        target.write(name, "after");
        // The abort marker has offset 2.
        assertThat(target.read(name)).containsExactly("0=plain", "3=after");
    }

    @Test
    void onlyTheChosenTopicIsPromotedAndVerifyFindsALaterWriteToItsSource() throws Exception {
        String other = name + "-other";
        fill(name, "a");
        fill(other, "a");
        link();
        awaitCopy(other);
        promote(target, promotion().addTopics(name));
        assertThat(target.verify(name, name).getProblem()).isEmpty();

        source.write(name, "left behind");
        source.write(other, "b");

        awaitCopy(other);
        assertThat(target.status(name, name).getState()).isEqualTo(LinkTopic.State.STATE_PROMOTED);
        assertThat(target.read(name)).containsExactly("0=a");
        assertThat(target.verify(name, name).getProblem())
                .isEqualTo("The source ends at offset 2, and what was copied at 1.");
        assertThat(get(target.links.delete(name))).containsExactly(other);
        awaitMetadata();
        target.write(other, "own");
        assertThat(target.read(other)).containsExactly("0=a", "1=b", "2=own");
        assertThat(source.read(other)).containsExactly("0=a", "1=b");
    }

    /** The obstacle names the producer of the source's first batch. */
    private void assertRefused(PromoteLinkRequest.Builder request, String reason) throws Exception {
        long producerId = source.batches(name).get(0).producerId();
        PromoteLinkResponse response =
                get(target.links.promote(request.setTimeoutMs(500).build()));
        assertThat(response.getPromoted()).isFalse();
        assertThat(response.getObstaclesList())
                .singleElement()
                .asString()
                .startsWith(name + "-0: Producer " + producerId + " " + reason);
    }
}
