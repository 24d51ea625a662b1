package io.millrace.system.share;

import static io.millrace.system.share.RawShareMember.ACCEPT;
import static io.millrace.system.share.RawShareMember.REJECT;
import static io.millrace.system.share.RawShareMember.RELEASE;
import static io.millrace.system.share.RawShareMember.RENEW;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.share.RawShareMember.Delivery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** Which records a share group's members get, and when. */
class ShareDeliveryTest extends OneBrokerQueues {

    @Test
    void aSlowRecordHoldsUpNoOtherWhileTheLocksAreBounded() throws Exception {
        String name = queue("share.partition.max.record.locks=100");
        queues.write(name, 3001);
        RawShareMember slow = member(name);
        RawShareMember quick = member(name);
        assertThat(offsets(slow.take(1))).containsExactly(0L);

        for (long next = 1; next <= 3000; ) {
            List<Long> taken = offsets(quick.take(1000));
            assertThat(taken).hasSize((int) Math.min(99, 3001 - next)).startsWith(next);
            quick.settle(next, next + taken.size() - 1, ACCEPT);
            next += taken.size();
        }
        assertThat(queues.progress(name)).containsExactly(0L, 1L);
        slow.settle(0, 0, ACCEPT);
        assertThat(queues.progress(name)).containsExactly(3001L, 0L);
    }

    @Test
    void withoutARecordLimitTheLastBatchIsTakenWhole() throws Exception {
        String name = queue();
        try (var producer = new KafkaProducer<>(
                clients.with(Map.of("linger.ms", 60_000)), new StringSerializer(), new StringSerializer())) {
            for (int number = 0; number < 10; number++) {
                producer.send(new ProducerRecord<>(name, "v"));
                if (number % 5 == 4) {
                    producer.flush();
                }
            }
        }
        RawShareMember member = member(name);

        assertThat(offsets(member.take(2))).containsExactly(0L, 1L);
        assertThat(offsets(RawShareMember.deliveriesIn(
                        member.send(member.request(1, 30_000).setShareAcquireMode((byte) 0)))))
                .containsExactly(2L, 3L, 4L);
    }

    @Test
    void anExpiredLockGoesToAnotherMemberAndItsHolderIsRefused() throws Exception {
        String name = queue("share.record.lock.duration.ms=300");
        queues.write(name, 1);
        RawShareMember late = member(name);
        RawShareMember next = member(name);
        late.take(1);
        queues.configure(name, "share.record.lock.duration.ms=60000");

        assertThat(next.take(1)).containsExactly(new Delivery(0, 2));
        assertThat(late.acknowledge(0, 0, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);
        next.settle(0, 0, ACCEPT);
        assertThat(late.acknowledge(0, 0, RELEASE)).isEqualTo(Errors.INVALID_RECORD_STATE);
    }

    @Test
    void renewingStartsALockAnewUnlessTheGroupForbidsIt() throws Exception {
        String name = queue("share.record.lock.duration.ms=60000");
        queues.write(name, 2);
        RawShareMember member = member(name);
        member.takeExactly(2);
        queues.configure(name, "share.record.lock.duration.ms=100");

        member.settle(1, 1, RENEW);
        assertThat(member.take(2)).containsExactly(new Delivery(1, 2));
        queues.configure(name, "share.renew.acknowledge.enable=false");
        assertThat(member.acknowledge(0, 0, RENEW)).isEqualTo(Errors.INVALID_RECORD_STATE);
        member.settle(0, 0, ACCEPT);
    }

    @Test
    void aLastAttemptComesAloneSoAPoisonRecordTakesNoOtherAlong() throws Exception {
        String name = queue("share.delivery.count.limit=2");
        queues.write(name, 3);
        try (RawShareMember crashing = member(name)) {
            crashing.takeExactly(3);
        }
        RawShareMember member = member(name);

        for (long offset = 0; offset < 3; offset++) {
            assertThat(member.take(10)).containsExactly(new Delivery(offset, 2));
            member.settle(offset, offset, offset == 1 ? RELEASE : ACCEPT);
        }
        assertThat(queues.progress(name)).containsExactly(3L, 0L);
    }

    @Test
    void theBackOffDoublesUpToItsMaximumWhileOtherRecordsGoOn() throws Exception {
        String name = queue("share.retry.backoff.ms=200", "share.retry.backoff.max.ms=500");
        queues.write(name, 1);
        RawShareMember member = member(name);
        member.take(1);
        for (long leastMs : List.of(200L, 400L, 500L)) {
            long startNs = System.nanoTime();
            member.settle(0, 0, RELEASE);
            assertThat(offsets(member.take(1))).containsExactly(0L);
            assertThat(System.nanoTime() - startNs).isGreaterThan((leastMs - 2) * 1_000_000);
        }

        queues.configure(name, "share.retry.backoff.max.ms=3600000", "share.retry.backoff.ms=3600000");
        member.settle(0, 0, RELEASE);
        queues.write(name, 1);
        assertThat(member.take(10)).containsExactly(new Delivery(1, 1));
    }

    @Test
    void eachRecordWaitsForItsOwnDelay() throws Exception {
        String name = queue("share.delivery.delay.ms=3600000");
        long dueNowMs = System.currentTimeMillis() - 3_600_000;
        queues.write(Stream.of(1_800_000, 1_800_001, -1000, 1200, 1300, 900_000, 600)
                .map(inMs -> new ProducerRecord<String, String>(name, 0, dueNowMs + inMs, null, Long.toString(inMs)))
                .toList());
        RawShareMember member = member(name);

        Map<Long, Long> dueInMs = Map.of(2L, -1000L, 6L, 600L, 3L, 1200L, 4L, 1300L);
        for (int left = dueInMs.size(); left > 0; left--) {
            long offset = member.take(1).get(0).offset();
            assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(dueNowMs + 3_600_000 + dueInMs.get(offset));
            member.settle(offset, offset, ACCEPT);
        }
        assertThat(member.takeAvailable()).isEmpty();
        assertThat(queues.progress(name)).containsExactly(0L, 3L);

        queues.configure(name, "share.delivery.delay.ms=0");
        assertThat(offsets(member.takeExactly(3))).containsExactly(0L, 1L, 5L);
    }

    @Test
    void aKeysRecordsComeOneAtATimeAndAHotKeyHoldsUpNoOther() throws Exception {
        String name = queue("share.key.ordering=true", "share.partition.max.record.locks=100");
        var records = new ArrayList<ProducerRecord<String, String>>();
        IntStream.range(0, 30_000)
                .forEach(number -> records.add(new ProducerRecord<>(name, number % 3 == 2 ? "warm" : "hot", "v")));
        Stream.of("cold", null, null, "cold").forEach(key -> records.add(new ProducerRecord<>(name, key, "v")));
        queues.write(records);
        RawShareMember member = member(name);

        assertThat(offsets(member.takeExactly(5))).containsExactly(0L, 2L, 30_000L, 30_001L, 30_002L);
        member.settle(0, 0, RELEASE);
        assertThat(member.take(10)).containsExactly(new Delivery(0, 2));
        member.settle(0, 0, ACCEPT);
        assertThat(offsets(member.take(10))).containsExactly(1L);
        member.settle(1, 1, REJECT);
        assertThat(offsets(member.take(10))).containsExactly(3L);
        member.settle(30_000, 30_000, ACCEPT);
        assertThat(offsets(member.take(10))).containsExactly(30_003L);
        assertThat(member.takeAvailable()).isEmpty();
    }

    @Test
    void readCommittedGetsNeitherAbortedNorOpenTransactions() throws Exception {
        String name = queue("share.isolation.level=read_committed");
        RawShareMember member = member(name);
        try (var producer = new KafkaProducer<>(
                clients.with(Map.of("transactional.id", name)), new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            for (String end : List.of("commit", "abort", "open")) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(name, end)).get();
                if (end.equals("commit")) {
                    producer.commitTransaction();
                } else if (end.equals("abort")) {
                    producer.abortTransaction();
                }
            }
            assertThat(offsets(member.take(10))).containsExactly(0L);
            assertThat(member.takeAvailable()).isEmpty();
            producer.commitTransaction();
        }
        assertThat(offsets(member.take(10))).containsExactly(4L);
    }

    @Test
    void offsetsThatCompactionOrDeletionHasRemovedAreNotDelivered() throws Exception {
        String name = queues.create(
                List.of(List.of(1)),
                Map.of("cleanup.policy", "compact,delete", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        long nowMs = System.currentTimeMillis();
        queues.write(Stream.of("deleted", "a", "b", "a", "c", "b")
                .map(key -> new ProducerRecord<>(name, 0, nowMs, key, key))
                .toList());
        queues.write(List.of(new ProducerRecord<>(name, 0, nowMs + 1000, "roll", "roll")));
        await().until(() -> recordsOf(name).size() == 5);
        clients.admin
                .deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(1)))
                .all()
                .get();
        RawShareMember member = member(name);

        assertThat(offsets(member.takeExactly(4))).containsExactly(3L, 4L, 5L, 6L);
        member.settle(3, 6, ACCEPT);
        assertThat(queues.progress(name)).containsExactly(7L, 0L);
    }

    @Test
    void aGroupStartsAtTheEndOrAtATimeIfToldSo() throws Exception {
        String name = queue("share.auto.offset.reset=by_duration:PT1H");
        long nowMs = System.currentTimeMillis();
        queues.write(Stream.of(120, 30, 0)
                .map(minutes -> new ProducerRecord<String, String>(name, 0, nowMs - minutes * 60_000L, null, "v"))
                .toList());
        assertThat(offsets(member(name).takeExactly(2))).containsExactly(1L, 2L);

        try (var latest = new RawShareMember(CLUSTER.address(1), clients.admin, name + "-latest", name)) {
            assertThat(latest.takeAvailable()).isEmpty();
            await().until(() -> !queues.offsets(name + "-latest").isEmpty());
            queues.write(name, 1);
            assertThat(offsets(latest.take(10))).containsExactly(3L);
        }
    }

    @Test
    void aRecordStaysUnfinishedUntilItsDeadLetterIsWritten() throws Exception {
        String name = queue("share.delivery.count.limit=2");
        String dead =
                queues.addDeadLetterTopic(name, List.of(1), Map.of("errors.deadletterqueue.group.enable", "false"));
        var rejected = new ProducerRecord<>(name, "key", "rejected");
        rejected.headers().add("own", "header".getBytes(UTF_8));
        queues.write(List.of(rejected, new ProducerRecord<>(name, "released"), new ProducerRecord<>(name, "fine")));
        RawShareMember member = member(name);
        member.takeExactly(3);
        member.settle(0, 2, REJECT, RELEASE, ACCEPT);
        member.take(1);
        member.settle(1, 1, RELEASE);
        await().until(() -> problemOf(name).contains("errors.deadletterqueue.group.enable is false"));
        assertThat(queues.progress(name)).containsExactly(0L, 2L);

        clients.setConfig(ConfigResource.Type.TOPIC, dead, "errors.deadletterqueue.group.enable", "true")
                .get();
        await().untilAsserted(() -> assertThat(queues.progress(name)).containsExactly(3L, 0L));
        String source = "__dlq.errors.topic=" + name + " __dlq.errors.partition=0 __dlq.errors.offset=";
        assertThat(recordsOf(dead))
                .containsExactly(
                        "key rejected own=header " + source + "0 __dlq.errors.group=" + name
                                + " __dlq.errors.delivery.count=1 __dlq.errors.message=Offset rejected by client.",
                        "null released " + source + "1 __dlq.errors.group=" + name
                                + " __dlq.errors.delivery.count=2 __dlq.errors.message=Offset delivery count exceeded the threshold.");
    }

    @Test
    void aDeadLetterThatIsTooLargeHoldsUpNoOther() throws Exception {
        String name = queue();
        String dead = queues.addDeadLetterTopic(name, List.of(1), Map.of("max.message.bytes", "2000"));
        queues.write(Stream.of("before", "x".repeat(3000), "after")
                .map(value -> new ProducerRecord<String, String>(name, value))
                .toList());
        RawShareMember member = member(name);
        member.takeExactly(3);
        member.settle(0, 2, REJECT);

        await().untilAsserted(() -> assertThat(queues.progress(name)).containsExactly(1L, 1L));
        assertThat(clients.read(dead, 0)).containsExactly("before", "after");
        assertThat(problemOf(name)).contains("refuses the dead letter of offset 1");
    }

    @Test
    void aDeadLetterTopicIsCreatedIfAllowedAndTakesNoPayloadIfToldSo() throws Exception {
        clients.setConfig(ConfigResource.Type.BROKER, "", "errors.deadletterqueue.auto.create.topics.enable", "true")
                .get();
        String name =
                queue("errors.deadletterqueue.copy.record.enable=false", "errors.deadletterqueue.topic.name=no-prefix");
        queues.write(name, 1);
        RawShareMember member = member(name);
        member.take(1);
        member.settle(0, 0, REJECT);
        await().until(() -> problemOf(name).contains("does not begin with"));

        queues.configure(name, "errors.deadletterqueue.topic.name=dlq." + name);
        await().untilAsserted(() -> assertThat(queues.progress(name)).containsExactly(1L, 0L));
        assertThat(recordsOf("dlq." + name)).singleElement().asString().startsWith("null null __dlq.errors.topic=");
    }

    private static String problemOf(String group) {
        return CLUSTER.broker(1).shares().service().stats().join().stream()
                .filter(stats -> stats.groupId().equals(group))
                .findAny()
                .orElseThrow()
                .problem();
    }

    private static List<String> recordsOf(String topic) {
        var partition = new TopicPartition(topic, 0);
        var records = new ArrayList<String>();
        try (var consumer = new KafkaConsumer<>(
                clients.with(Map.of("auto.offset.reset", "earliest", "fetch.max.wait.ms", 10)),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(partition));
            long endOffset = consumer.endOffsets(List.of(partition)).get(partition);
            await().pollInSameThread().until(() -> {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
                    var text = new StringBuilder(record.key() + " " + record.value());
                    record.headers()
                            .forEach(header ->
                                    text.append(" " + header.key() + "=" + new String(header.value(), UTF_8)));
                    records.add(text.toString());
                }
                return consumer.position(partition) >= endOffset;
            });
        }
        return records;
    }
}
