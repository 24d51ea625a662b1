package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.TIMEOUT;
import static io.millrace.system.client.ClientFixture.failureOf;
import static io.millrace.system.client.ClientFixture.freshName;
import static io.millrace.system.client.ClientFixture.numbers;
import static io.millrace.system.client.ClientFixture.take;
import static io.millrace.system.client.ClientFixture.takeValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerFencedException;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(120)
@Tag("slow")
class ClientTransactionsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    private final String id = freshName();
    private TopicPartition partition;
    private Producer<String, String> producer;

    @BeforeEach
    void begin() {
        partition = clients.partition();
        producer = transactor();
    }

    @Test
    void onlyWhatIsCommittedIsRead() {
        var careful = clients.reader(partition, builder -> builder.isolationLevel(IsolationLevel.READ_COMMITTED));
        producer.sendAndWait(record("aborted"));
        assertThat(careful.endOffsets(List.of(partition))).containsEntry(partition, 0L);
        producer.abortTransaction();
        producer.beginTransaction();
        producer.commitTransaction();
        for (String value : numbers(0, 3)) {
            producer.beginTransaction();
            producer.send(record(value));
            producer.commitTransaction();
        }

        assertThat(takeValues(careful, 3)).isEqualTo(numbers(0, 3));
        assertThat(takeValues(clients.reader(partition), 4)).containsExactly("aborted", "0", "1", "2");
    }

    @Test
    void anAbortWithRecordsInFlightLeaksNoneIntoTheNextTransaction() {
        var expected = new ArrayList<String>();
        for (String round : numbers(0, 20)) {
            numbers(0, 300).forEach(value -> producer.send(record("aborted " + "x".repeat(2000))));
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(record(round));
            producer.commitTransaction();
            producer.beginTransaction();
            expected.add(round);
        }
        awaitCommitted(expected);
    }

    @Test
    void offsetsAreCommittedWithTheTransaction() {
        TopicPartition input = clients.partition();
        clients.write(input, numbers(0, 5));
        var member = clients.consumer(builder -> builder.groupId(freshName()).autoCommit(false));
        member.subscribe(List.of(input.topic()));
        var offsets = Map.of(input, take(member, 5).get(4).nextOffset());

        producer.sendOffsetsToTransaction(offsets, member.groupMembership());
        producer.abortTransaction();
        assertThat(member.committed(List.of(input))).isEmpty();

        producer.beginTransaction();
        producer.sendOffsetsToTransaction(offsets, member.groupMembership());
        producer.commitTransaction();
        assertThat(member.committed(List.of(input))).isEqualTo(offsets);
    }

    @Test
    void aNewProducerWithTheSameIdFencesTheOldOneAndAbortsItsTransaction() {
        producer.sendAndWait(record("zombie's"));
        Producer<String, String> successor = transactor();

        assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);
        assertThatThrownBy(() -> producer.send(record("late"))).isInstanceOf(ProducerFencedException.class);
        successor.send(record("successor's"));
        successor.commitTransaction();
        awaitCommitted(List.of("successor's"));
    }

    @Test
    void aFencedProducerThatWritesFirstLearnsOfItToo() {
        producer.sendAndWait(record("zombie's"));
        transactor();

        failureOf(producer.send(record("late")));
        assertThatThrownBy(producer::abortTransaction).isInstanceOf(ProducerFencedException.class);
    }

    @Test
    void aTransactionThatLacksARecordCannotCommit() {
        producer.send(record("half"));
        failureOf(producer.send(record("x".repeat(2 << 20))));

        assertThatThrownBy(producer::commitTransaction)
                .hasMessageContainingAll("has to be aborted", "max.request.size");
        producer.abortTransaction();
        producer.beginTransaction();
        producer.send(record("whole"));
        producer.commitTransaction();
        awaitCommitted(List.of("whole"));
    }

    @Test
    void aProducerGoesOnAfterItsTransactionHasTimedOut() {
        var slow = clients.producer(
                builder -> builder.transactionalId(freshName()).property("transaction.timeout.ms", 2000));
        slow.initTransactions();
        slow.beginTransaction();
        slow.sendAndWait(record("too slow"));
        clients.write(partition, List.of("plain"));
        awaitCommitted(List.of("plain"));

        assertThatThrownBy(slow::commitTransaction)
                .isInstanceOfSatisfying(
                        MillraceException.class,
                        e -> assertThat(e.mayHaveTakenEffect()).isFalse());
        slow.abortTransaction();
        slow.beginTransaction();
        slow.send(record("in time"));
        slow.commitTransaction();
        awaitCommitted(List.of("plain", "in time"));
    }

    @Test
    void closingAbortsSoThatReadersNeedNotWait() {
        producer.sendAndWait(record("unfinished"));
        producer.close();

        assertThat(clients.admin().transactions().describe(id).join().getState().name())
                .contains("ABORT");
    }

    @Test
    void callsInTheWrongStateAreRefusedWithTheCause() {
        assertThatThrownBy(producer::beginTransaction).hasMessageContaining("open already");
        producer.commitTransaction();
        assertThatThrownBy(() -> producer.send(record("outside"))).hasMessageContaining("beginTransaction");
        assertThatThrownBy(clients.producer()::initTransactions).hasMessageContaining("transactional.id");
    }

    @Test
    void onlyTheInvalidRecordsOfARefusedBatchAreBlamed() {
        String topic = clients.topic(shape -> shape.config("cleanup.policy", "compact"));
        var lingering = clients.producer(builder ->
                builder.transactionalId(freshName()).linger(Duration.ofHours(1)).deliveryTimeout(Duration.ofHours(2)));
        lingering.initTransactions();
        lingering.beginTransaction();
        var valid = lingering.send(ProducerRecord.of(topic, "key", "value"));
        var keyless = lingering.send(ProducerRecord.of(topic, "value"));
        lingering.flush();

        assertThat(failureOf(valid)).hasMessageStartingWith("The record's batch was refused for other records.");
        assertThat(failureOf(keyless)).hasMessage("Record 1 has no key, which a compacted topic requires.");
    }

    private Producer<String, String> transactor() {
        Producer<String, String> made = clients.producer(builder -> builder.transactionalId(id));
        made.initTransactions();
        made.beginTransaction();
        return made;
    }

    private ProducerRecord<String, String> record(String value) {
        return ProducerRecord.of(partition.topic(), value);
    }

    /** A commit is answered once it is decided, and its markers follow. */
    private void awaitCommitted(List<String> values) {
        await().atMost(TIMEOUT)
                .pollInSameThread()
                .untilAsserted(() -> assertThat(clients.read(partition)).isEqualTo(values));
    }
}
