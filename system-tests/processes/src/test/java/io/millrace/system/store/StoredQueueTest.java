package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Outcome;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.system.share.StockQueueWorker;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.GroupType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Share groups on records that are in the store alone, and in a backup. */
@Tag("slow")
class StoredQueueTest extends StoreFixture {
    private static final String GROUP = "workers";

    @Test
    void recordsInTheStoreAreDeliveredRedeliveredAndCopiedToDeadLetters() throws Exception {
        startTiered(1, Map.of("offsets.topic.num.partitions", "1"));
        awaitTiering();
        HeldUpQueue.createDeadLetterTopic(clients);
        StockQueueWorker.configure(clients, GROUP, "errors.deadletterqueue.topic.name=" + HeldUpQueue.DEAD_LETTERS);

        try (var worker = new StockQueueWorker(clients, GROUP, "t")) {
            var taken = worker.take(
                    VALUES.size() + 1,
                    record -> record.offset() == 150
                            ? AcknowledgeType.REJECT
                            : record.offset() == 20 && countOf(record) == 1
                                    ? AcknowledgeType.RELEASE
                                    : AcknowledgeType.ACCEPT);

            assertThat(taken).allMatch(record -> record.value().equals(VALUES.get((int) record.offset())));
            assertThat(taken.stream().filter(record -> countOf(record) == 1).map(ConsumerRecord::offset))
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(0, VALUES.size()).boxed().toList());
            assertThat(taken.stream().filter(record -> countOf(record) > 1).map(ConsumerRecord::offset))
                    .containsExactly(20L);
        }
        awaitProgress(GROUP, VALUES.size(), 0);
        assertThat(clients.read(HeldUpQueue.DEAD_LETTERS, 0)).containsExactly(VALUES.get(150));
        assertThat(metric("millrace_remote_fetched_bytes_total")).isGreaterThan(300 * 10_000);
    }

    @Test
    @SuppressWarnings("try") // The worker only has to hold its record.
    void afterARestoreWhatWasAcceptedBeforeTheCutStaysDoneAndTheRestComesAgain() throws Exception {
        start(1, Map.of("backup.enable", "true", "offsets.topic.num.partitions", "2"));

        HeldUpQueue.createTopic(clients, "t", 1);
        // Offset 5 and the state's owner get a leader epoch that the restored partition has not reached.
        cluster.stop(1);
        cluster.start();
        try (var worker = HeldUpQueue.work(clients, GROUP, "t")) {
            awaitProgress(GROUP, 1, 3);
            clients.write("t", 0, List.of("job-5"));
            storeFinishedUpTo("beyond-the-end", 9, -1);
            storeFinishedUpTo("truncated", 9, 0);
            assertThat(cluster.broker(1)
                            .shares()
                            .groups()
                            .setRedrivePosition(GROUP, partitionId(), 4)
                            .get())
                    .matches(Outcome::isOk);
            millrace("backup now", cluster).exits(0);
            HeldUpQueue.createDeadLetterTopic(clients);
            clients.write("t", 0, List.of("after the cut"));
            awaitProgress(GROUP, 2, 4);
        }
        stop();
        start(
                2,
                Map.of(
                        "remote.storage.url",
                        "file://" + directory.resolve("own"),
                        "offsets.topic.num.partitions",
                        "3"));
        millrace("restore --from " + url(), cluster).exits(0);

        awaitProgress(GROUP, 1, 4);
        awaitProgress("beyond-the-end", 6, 0);
        awaitProgress("truncated", 5, 1);
        int coordinator =
                cluster.broker(1).groups().findCoordinator(GROUP).get().value();
        assertThat(cluster.broker(coordinator)
                        .shares()
                        .groups()
                        .redrivePositions(GROUP)
                        .get()
                        .value())
                .isEqualTo(Map.of(partitionId(), 4L));
        assertThat(clients.admin.listGroups().all().get())
                .hasSize(3)
                .allSatisfy(group -> assertThat(group.type()).contains(GroupType.SHARE));
        HeldUpQueue.createDeadLetterTopic(clients);
        clients.write("t", 0, List.of("new"));
        try (var worker = new StockQueueWorker(clients, GROUP, "t")) {
            assertThat(worker.take(3, record -> AcknowledgeType.ACCEPT))
                    .map(ConsumerRecord::value)
                    .containsExactlyInAnyOrder("job-3", "job-5", "new");
        }
        // Offset 2 still waits for its back-off. The dead letter shows that the group's configs have come too.
        awaitProgress(GROUP, 2, 1);
        assertThat(clients.read(HeldUpQueue.DEAD_LETTERS, 0)).containsExactly("job-1");
    }

    private PartitionId partitionId() {
        return new PartitionId(cluster.broker(1).metadata().image().topic("t").id(), 0);
    }

    private static int countOf(ConsumerRecord<?, ?> record) {
        return record.deliveryCount().orElseThrow();
    }

    /** As a leader leaves it before an unclean election, if the group does not read the partition afterwards. */
    private void storeFinishedUpTo(String group, long endOffset, int lastEpoch) throws Exception {
        ShareGroupCoordinator groups = cluster.broker(1).shares().groups();
        PartitionId partition = partitionId();
        assertThat(groups.resetOffsets(group, Map.of(partition, 0L)).get()).matches(Outcome::isOk);
        var state = StoredSharePartition.newBuilder()
                .setOwnerEpoch(groups.load(group, partition, 0).get().value().getOwnerEpoch())
                .setSequence(1)
                .setStartOffset(endOffset)
                .setEndOffset(endOffset)
                .setLastEpoch(lastEpoch);
        assertThat(groups.write(group, partition, state.build()).get()).matches(Outcome::isOk);
    }

    private void awaitProgress(String group, long startOffset, long backlog) {
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            SharePartitionOffsetInfo found = clients.admin
                    .listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()))
                    .partitionsToOffsetInfo(group)
                    .get()
                    .get(PARTITION);
            assertThat(found).isNotNull();
            assertThat(found.startOffset()).isEqualTo(startOffset);
            assertThat(found.lag()).contains(backlog);
        });
    }
}
