package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.v1.LinkOptions;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.VerifyLinkResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a link copies, and when. */
@Tag("slow")
class LinkCopyTest extends LinkFixture {
    @Test
    void batchesKeepTheirBytesUnderEveryCodec() throws Exception {
        createTopic(source, name, 1, Map.of());
        List<String> codecs = List.of("none", "gzip", "snappy", "lz4", "zstd");
        long timestamp = System.currentTimeMillis() - 60_000;
        for (String codec : codecs) {
            var record = new ProducerRecord<>(name, 0, timestamp, "key", codec.repeat(100));
            record.headers().add("codec", codec.getBytes(UTF_8));
            get(source.producer(Map.of("compression.type", codec)).send(record));
        }

        link();

        List<RecordBatch> copied = target.batches(name);
        assertThat(copied).isEqualTo(source.batches(name)).allMatch(batch -> batch.maxTimestamp() == timestamp);
        assertThat(copied).map(batch -> batch.compressionType().name).isEqualTo(codecs);
        assertThat(copied)
                .map(batch -> new String(batch.iterator().next().headers()[0].value(), UTF_8))
                .isEqualTo(codecs);
        VerifyLinkResponse verified = target.verify(name, name);
        assertThat(verified.getProblem()).isEmpty();
        assertThat(verified.getEqualRecords()).isEqualTo(codecs.size());
    }

    @Test
    void abortedAndOpenTransactionsStayHidden() throws Exception {
        createTopic(source, name, 1, Map.of());
        var producer = source.transactionalProducer(name);
        producer.beginTransaction();
        LinkSide.send(producer, name, "aborted");
        producer.abortTransaction();
        producer.beginTransaction();
        LinkSide.send(producer, name, "committed");
        producer.commitTransaction();
        producer.beginTransaction();
        LinkSide.send(producer, name, "open");

        link();
        assertThat(target.read(name)).containsExactly("2=committed");

        producer.commitTransaction();
        eventually(() -> assertThat(target.read(name)).containsExactly("2=committed", "4=open"));
        assertThat(target.batches(name)).hasSize(6).isEqualTo(source.batches(name));
    }

    @Test
    void aLogStartOffsetInsideABatchIsCopiedAndFollowed() throws Exception {
        fill(name, "a", "b");
        var producer = source.producer(Map.of("linger.ms", 60_000));
        Stream.of("c", "d", "e", "f").forEach(value -> producer.send(new ProducerRecord<>(name, 0, null, value)));
        producer.flush();
        deleteRecordsBefore(3);
        assertThat(source.batches(name)).map(RecordBatch::baseOffset).containsExactly(2L);

        link();
        eventually(() -> assertThat(target.startOffset(name)).isEqualTo(3));
        assertThat(target.read(name)).containsExactly("3=d", "4=e", "5=f");
        // The leader has started its log anew, and its follower must not be left behind.
        target.stock.awaitFullIsr(name);

        deleteRecordsBefore(5);
        eventually(() -> assertThat(target.startOffset(name)).isEqualTo(5));
        assertThat(target.read(name)).containsExactly("5=f");
        assertThat(target.verify(name, name).getProblem()).isEmpty();
    }

    @Test
    void addedPartitionsChangedConfigsAndFutureTopicsFollow() throws Exception {
        createTopic(source, name, 1, Map.of("retention.ms", "86400000"));
        link();
        assertThat(retentionHere()).isEqualTo("86400000");

        get(source.stock
                .admin
                .createPartitions(Map.of(name, NewPartitions.increaseTo(3)))
                .all());
        get(source.stock.setConfig(ConfigResource.Type.TOPIC, name, "retention.ms", "172800000"));
        fill("other-" + name, "not chosen");
        fill(name + "-later", "new");
        source.stock.write(name, 2, List.of("third"));

        awaitCopy(name);
        awaitCopy(name + "-later");
        eventually(() -> assertThat(retentionHere()).isEqualTo("172800000"));
        assertThat(target.stock.read(name, 2)).containsExactly("third");
        assertThat(target.read(name + "-later")).containsExactly("0=new");
        assertThat(get(target.stock.admin.listTopics().names())).doesNotContain("other-" + name);
    }

    @Test
    void aPausedLinkShowsItsLagAndCatchesUpWhenResumed() throws Exception {
        fill(name, "a");
        link();
        pause();

        source.write(name, "b", "c");
        eventually(() -> {
            LinkTopic status = target.status(name, name);
            assertThat(status.getLagRecords()).isEqualTo(2);
            assertThat(status.getLagMs()).isGreaterThan(1000);
        });
        assertThat(target.read(name)).containsExactly("0=a");
        assertThat(metric("link_lag_records")).isEqualTo(2);
        assertThat(metric("link_lag_seconds")).isGreaterThan(1);
        assertThatThrownBy(() -> get(target.links.promote(promotion().build())))
                .hasMessageContaining("millrace link resume " + name);

        get(target.links.resume(name));
        awaitCopy(name);
        assertThat(target.read(name)).containsExactly("0=a", "1=b", "2=c");
        assertThat(metric("link_lag_records")).isZero();
        assertThat(metric("link_copied_bytes_total"))
                .isEqualTo(source.batches(name).stream()
                        .mapToInt(RecordBatch::sizeInBytes)
                        .sum());
    }

    @Test
    void aThrottleBoundsTheCopyUntilItIsLifted() throws Exception {
        int batchBytes = 10_000;
        fill(name, Collections.nCopies(100, "x".repeat(batchBytes)).toArray(String[]::new));
        long startNs = System.nanoTime();

        link(options().setThrottle(batchBytes));
        eventually(() -> assertThat(target.endOffset(name, 0)).isGreaterThanOrEqualTo(3));

        // One batch a second, after the first, which is taken whole.
        assertThat(target.endOffset(name, 0))
                .isLessThanOrEqualTo(
                        2 + Duration.ofNanos(System.nanoTime() - startNs).toSeconds());
        get(target.links.alter(name, LinkOptions.newBuilder().setThrottle(0).build()));
        awaitCopy(name);
    }

    private void deleteRecordsBefore(long offset) throws Exception {
        get(source.stock
                .admin
                .deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(offset)))
                .all());
    }

    private String retentionHere() throws Exception {
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
        return get(target.stock.admin.describeConfigs(List.of(topic)).all())
                .get(topic)
                .get("retention.ms")
                .value();
    }
}
