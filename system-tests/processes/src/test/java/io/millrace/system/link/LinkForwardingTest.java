package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Writes that arrive at a copy before its promotion. */
@Tag("slow")
class LinkForwardingTest extends LinkFixture {
    @Test
    void producersOnBothSidesWriteOneLog() throws Exception {
        fill(name, "first");
        link();
        var idempotent = target.producer(Map.of());
        var plain = target.producer(Map.of("enable.idempotence", false, "acks", "1"));

        assertThat(LinkSide.send(idempotent, name, "idempotent")).isEqualTo(1);
        source.write(name, "direct");
        assertThat(LinkSide.send(plain, name, "plain")).isEqualTo(3);
        assertThat(LinkSide.send(idempotent, name, "again")).isEqualTo(4);

        awaitCopy(name);
        assertThat(source.read(name)).containsExactly("0=first", "1=idempotent", "2=direct", "3=plain", "4=again");
        List<RecordBatch> batches = source.batches(name);
        assertThat(target.batches(name)).isEqualTo(batches);
        assertThat(batches.get(4).producerId())
                .isEqualTo(batches.get(1).producerId())
                .isNotEqualTo(batches.get(0).producerId());
        assertThat(batches.get(4).baseSequence()).isEqualTo(1);
        assertThat(metric("link_forwarded_bytes_total"))
                .isEqualTo(Stream.of(1, 3, 4)
                        .mapToInt(offset -> batches.get(offset).sizeInBytes())
                        .sum());
    }

    @Test
    void aPausedLinkStillPassesWritesOn() throws Exception {
        fill(name, "a");
        link();
        pause();
        source.write(name, "b");
        var producer = target.producer(Map.of());

        assertThat(LinkSide.send(producer, name, "c")).isEqualTo(2);
        assertThat(LinkSide.send(producer, name, "d")).isEqualTo(3);

        assertThat(source.read(name)).containsExactly("0=a", "1=b", "2=c", "3=d");
        assertThat(target.read(name)).containsExactly("0=a");
    }

    @Test
    void aTransactionalProducerIsToldToWaitForThePromotion() throws Exception {
        fill(name, "a");
        link();
        var producer = target.transactionalProducer(name);
        producer.beginTransaction();

        assertThatThrownBy(() -> LinkSide.send(producer, name, "early"))
                .hasCauseInstanceOf(PolicyViolationException.class)
                .hasMessageContaining("Move this producer after the promotion");
        producer.abortTransaction();

        promote(target, promotion());
        producer.beginTransaction();
        long offset = LinkSide.send(producer, name, "in time");
        producer.commitTransaction();
        eventually(() -> assertThat(target.read(name)).containsExactly("0=a", offset + "=in time"));
        assertThat(source.endOffset(name, 0)).isEqualTo(1);
    }
}
