package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.MOMENT;
import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.freshName;
import static io.millrace.system.client.ClientFixture.numbers;
import static io.millrace.system.client.ClientFixture.take;
import static io.millrace.system.client.ClientFixture.takeValues;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerInterceptor;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.consumer.UnreadableRecordException;
import io.millrace.client.consumer.WakeupException;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Deserializer;
import io.millrace.client.serialization.Serde;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A consumer with manual assignment. */
@Timeout(120)
class ConsumerTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    private TopicPartition partition;

    @BeforeEach
    void writeTen() {
        partition = clients.partition();
        clients.write(partition, numbers(0, 10));
    }

    @Test
    void aSeekDropsWhatWasFetchedAhead() {
        var consumer = clients.reader(partition, builder -> builder.maxPollRecords(2));
        assertThat(takeValues(consumer, 1)).containsExactly("0", "1");
        assertThat(consumer.position(partition)).isEqualTo(2);

        consumer.seek(partition, 7);
        assertThat(takeValues(consumer, 1)).containsExactly("7", "8");
        consumer.seekToBeginning(List.of());
        assertThat(takeValues(consumer, 1)).containsExactly("0", "1");
        consumer.seekToEnd(List.of(partition));
        assertThat(consumer.position(partition)).isEqualTo(10);
        clients.write(partition, List.of("new"));
        assertThat(takeValues(consumer, 1)).containsExactly("new");
    }

    @Test
    void aPollReturnsTheManySmallWritesThatCameSinceTheLastOne() {
        var consumer = clients.reader(partition);
        var producer = clients.producer();
        var read = new ArrayList<>(takeValues(consumer, 10));
        int written = 10;
        int largestPoll = 0;
        for (int round = 0; round < 5; round++) {
            for (int end = written + 40; written < end; written++) {
                producer.sendAndWait(ProducerRecord.of(partition.topic(), Integer.toString(written)));
            }
            List<String> polled = takeValues(consumer, 1);
            largestPoll = Math.max(largestPoll, polled.size());
            read.addAll(polled);
        }
        read.addAll(takeValues(consumer, written - read.size()));

        assertThat(largestPoll).isGreaterThan(20);
        assertThat(read).isEqualTo(numbers(0, written));
    }

    @Test
    void itSeeksByTime() {
        TopicPartition timed = clients.partition();
        Instant now = Instant.now();
        var producer = clients.producer();
        for (int hours : List.of(3, 2, 1)) {
            producer.sendAndWait(ProducerRecord.<String, String>of(timed.topic(), hours + " h ago")
                    .withTimestamp(now.minus(Duration.ofHours(hours)).toEpochMilli()));
        }
        var consumer = clients.reader(timed, builder -> builder.property("auto.offset.reset", "by_duration:PT90M"));
        assertThat(takeValues(consumer, 1)).containsExactly("1 h ago");

        consumer.seekToTime(List.of(timed), now.minus(Duration.ofMinutes(150)));
        assertThat(takeValues(consumer, 2)).containsExactly("2 h ago", "1 h ago");
        consumer.seekToTime(List.of(timed), now);
        assertThat(consumer.position(timed)).isEqualTo(3);
        assertThat(consumer.offsetsForTime(List.of(timed), Instant.EPOCH)
                        .get(timed)
                        .offset())
                .isZero();
        assertThat(consumer.offsetsForTime(List.of(timed), now)).isEmpty();
    }

    @Test
    void aPausedPartitionKeepsItsPlaceAndHoldsNoOtherBack() {
        TopicPartition other = clients.partition();
        var consumer = clients.reader(partition, builder -> builder.maxPollRecords(1));
        consumer.assign(List.of(partition, other));
        assertThat(takeValues(consumer, 1)).containsExactly("0");
        consumer.pause(List.of(partition));

        for (int round = 10; round < 14; round++) {
            clients.write(partition, numbers(round, round + 1));
            clients.write(other, List.of("other"));
            assertThat(takeValues(consumer, 1)).containsExactly("other");
        }
        assertThat(consumer.paused()).containsExactly(partition);
        consumer.resume(List.of(partition));
        assertThat(takeValues(consumer, 13)).isEqualTo(numbers(1, 14));
    }

    @Test
    void autoOffsetResetDecidesOutsideTheLog() {
        clients.admin().partitions().deleteRecords(partition, 4).join();
        var earliest = clients.reader(partition);
        earliest.seek(partition, 1);
        assertThat(takeValues(earliest, 6)).isEqualTo(numbers(4, 10));
        assertThat(earliest.beginningOffsets(List.of(partition))).containsEntry(partition, 4L);
        assertThat(clients.reader(partition, builder -> builder.offsetReset(OffsetReset.LATEST))
                        .position(partition))
                .isEqualTo(10);

        var strict = clients.reader(partition, builder -> builder.offsetReset(OffsetReset.NONE));
        assertThatThrownBy(() -> take(strict, 1)).hasMessageContaining("auto.offset.reset is none");
        strict.seek(partition, 11);
        assertThatThrownBy(() -> take(strict, 1))
                .isInstanceOfSatisfying(
                        MillraceException.class, e -> assertThat(e.errorName()).isEqualTo("OFFSET_OUT_OF_RANGE"));
        strict.seek(partition, 9);
        assertThat(takeValues(strict, 1)).containsExactly("9");
    }

    @Test
    void anUnreadableRecordStopsItsPartitionUntilItIsSkipped() {
        clients.write(partition, List.of("ten", "11"));
        Deserializer<Integer> decimal = (topic, bytes) -> Integer.valueOf(new String(bytes, UTF_8));
        try (var consumer = Consumer.builder(Serde.bytes(), decimal)
                .bootstrapServers(CLUSTER.bootstrapServers())
                .build()) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 8);
            assertThat(takeValues(consumer, 2)).containsExactly(8, 9);
            assertThatThrownBy(() -> take(consumer, 1)).hasMessageContainingAll("offset 10", "ten");

            var again = (UnreadableRecordException) catchThrowable(() -> take(consumer, 1));
            consumer.seek(again.partition(), again.nextOffset());
            assertThat(takeValues(consumer, 1)).containsExactly(11);
        }
    }

    @Test
    void aCommitIsWhereTheNextConsumerStarts() {
        String group = freshName();
        var first = clients.reader(
                partition, builder -> builder.groupId(group).autoCommit(false).maxPollRecords(3));
        take(first, 3);
        first.commitSync();
        take(first, 3);
        first.close();

        var second = clients.reader(partition, builder -> builder.groupId(group).autoCommit(false));
        assertThat(takeValues(second, 7)).isEqualTo(numbers(3, 10));
        for (int offset = 0; offset <= 100; offset++) {
            second.commitAsync(Map.of(partition, new OffsetAndMetadata(offset, 0, "note " + offset)));
        }
        assertThat(second.committed(List.of(partition)))
                .containsEntry(partition, new OffsetAndMetadata(100, 0, "note 100"));
    }

    @Test
    void automaticCommitsCoverWhatWasReturnedAndNotWhatWasFetched() {
        String group = freshName();
        var consumer = clients.reader(
                partition, builder -> builder.groupId(group).maxPollRecords(3).property("auto.commit.interval.ms", 10));
        take(consumer, 3);
        consumer.pause(List.of(partition));
        awaitInThisThread(() -> consumer.poll(MOMENT).isEmpty() && committed(group) == 3);

        consumer.resume(List.of(partition));
        take(consumer, 3);
        consumer.close();
        assertThat(committed(group)).isEqualTo(6);
    }

    @Test
    void anInterceptorChangesAndDropsRecordsAndHearsOfCommits() {
        var commits = new CopyOnWriteArrayList<Long>();
        var consumer = clients.reader(
                partition,
                builder -> builder.groupId(freshName()).autoCommit(false).interceptor(new ConsumerInterceptor<>() {
                    @Override
                    public ConsumerRecord<String, String> onConsume(ConsumerRecord<String, String> record) {
                        return record.offset() < 8 ? null : record.withValue(record.value() + "!");
                    }

                    @Override
                    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
                        commits.add(offsets.get(partition).offset());
                    }
                }));
        assertThat(takeValues(consumer, 2)).containsExactly("8!", "9!");
        consumer.commitSync();
        assertThat(commits).containsExactly(10L);
    }

    @Test
    void onlyWakeupMayComeFromAnotherThread() {
        var consumer = clients.reader(partition);
        take(consumer, 10);
        var outcome = new CompletableFuture<Throwable>();
        var poller = new Thread(() -> outcome.complete(catchThrowable(() -> consumer.poll(Duration.ofDays(1)))));
        poller.start();
        awaitInThisThread(() -> poller.getState() == Thread.State.TIMED_WAITING);

        assertThatThrownBy(consumer::assignment).isInstanceOf(ConcurrentModificationException.class);
        consumer.wakeup();
        assertThat(outcome.join()).isInstanceOf(WakeupException.class);
        clients.write(partition, List.of("after"));
        assertThat(takeValues(consumer, 1)).containsExactly("after");
    }

    @Test
    void aRecreatedTopicIsReadFromItsStart() {
        var consumer = clients.reader(partition);
        take(consumer, 10);
        clients.admin().topics().delete(partition.topic()).join();
        clients.admin().topics().create(NewTopic.named(partition.topic())).join();
        clients.write(partition, numbers(100, 120));

        assertThat(takeValues(consumer, 20)).isEqualTo(numbers(100, 120));
    }

    @Test
    void aRecordLargerThanTheFetchSizeIsStillRead() {
        clients.write(partition, List.of("x".repeat(500_000), "small"));
        var consumer = clients.reader(partition, builder -> builder.property("fetch.max.bytes", 10));

        assertThat(takeValues(consumer, 12)).endsWith("x".repeat(500_000), "small");
    }

    @Test
    void misuseIsRefusedWithTheCause() {
        var consumer = clients.consumer(builder -> builder);
        assertThatThrownBy(() -> consumer.poll(MOMENT)).hasMessageContaining("subscribe or assign");
        assertThatThrownBy(() -> consumer.subscribe(List.of("orders"))).hasMessageContaining("group.id");
        assertThatThrownBy(() -> consumer.seek(partition, 0)).hasMessageContaining("not assigned");
        assertThatThrownBy(() -> consumer.partitionsOf("absent")).hasMessageContaining("absent");
        consumer.close();
        assertThatThrownBy(consumer::assignment).hasMessageContaining("closed");
    }

    private long committed(String group) {
        return clients.admin()
                .groups()
                .offsets(group)
                .join()
                .getOrDefault(partition, new OffsetAndMetadata(0))
                .offset();
    }
}
