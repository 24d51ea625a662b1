package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Group and transaction coordinators that have lost leadership without knowing it, and the expiry of their state. */
class CoordinatorScenariosTest {
    private static final String GROUP = "g";

    private final SimCluster cluster = new SimCluster(11, false);
    private final Timeline time = cluster.time;
    private final SimCalls calls = new SimCalls(cluster);
    private final TopicPartition read = new TopicPartition(cluster.topic().name(), 0);

    @BeforeEach
    void stopTheProducersAndCommit() {
        cluster.healAndVerify();
        commit(1);
    }

    @Test
    void aDeposedCoordinatorAcknowledgesNothingThoughItsHighWatermarkAdvances() {
        int deposed = coordinator();
        cluster.network.unplug(deposed);
        var stranded = commitOn(cluster.broker(deposed).core(), 2);
        time.runUntil("a successor", () -> coordinator() != deposed);
        BrokerServer successor = cluster.broker(coordinator()).core();
        time.runUntil(
                "its first commit", () -> calls.await(commitOn(successor, 3)).isOk());
        IntStream.rangeClosed(4, 6).forEach(offset -> calls.await(commitOn(successor, offset)));

        cluster.heal();

        assertThat(calls.await(stranded).error()).isEqualTo(ErrorCode.NOT_COORDINATOR);
        assertThat(committed()).isEqualTo(6);
    }

    @Test
    void aDeposedCoordinatorServesNoOffsetThatHasBeenReplaced() {
        int deposed = coordinator();
        cluster.network.unplug(deposed);
        time.runUntil("a successor", () -> coordinator() != deposed);
        commit(2);

        var stale = cluster.broker(deposed).core().groups().fetch(GROUP, MemberIdentity.NONE, null, true);

        assertThat(calls.await(stale).error()).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    }

    @Test
    void aCoordinatorBelowMinIsrServesOffsetsOnlyWhileTheQuorumConfirmsItsLeadership() {
        int alone = coordinator();
        List<SimBroker> others =
                cluster.brokers.stream().filter(broker -> broker.id != alone).toList();
        for (SimBroker other : others) {
            other.stop();
        }
        assertThat(committed()).isOne();

        cluster.network.unplug(alone);
        others.forEach(SimBroker::start);
        time.runUntil("a successor", () -> coordinator() != alone);
        commit(2);
        var stale = cluster.broker(alone).core().groups().fetch(GROUP, MemberIdentity.NONE, null, true);

        assertThat(calls.await(stale).error()).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    }

    @Test
    void aCommitThatAFullDiskRefusedIsNeverServed() {
        SimBroker full = cluster.broker(coordinator());
        full.fillDisk();

        assertThat(calls.await(commitOn(full.core(), 2)).error()).isEqualTo(ErrorCode.NOT_COORDINATOR);

        cluster.heal();
        assertThat(committed()).isOne();
    }

    @Test
    void anOffsetOfAGroupWithoutMembersExpiresWithItsGroup() {
        time.runFor(SimBroker.RETENTION_MS - 5000);
        assertThat(committed()).isOne();

        time.runFor(10_000);
        cluster.broker(coordinator()).kill();

        assertThat(calls.await(calls.onGroup(GROUP, core -> core.groups().describe(GROUP)))
                        .error())
                .isEqualTo(ErrorCode.GROUP_ID_NOT_FOUND);
    }

    @Test
    void anOffsetIsKeptWhileAMemberReadsItsTopicAndForTheRetentionAfterItFallsSilent() {
        var joining = new ConsumerHeartbeat(
                new MemberIdentity("m", null, 0),
                new ClientInfo("", ""),
                null,
                1000,
                Set.of(read.topic()),
                null,
                null,
                Set.of(),
                null);
        for (long waitedMs = 0; waitedMs < SimBroker.RETENTION_MS; waitedMs += 30_000) {
            calls.await(calls.onGroup(GROUP, core -> core.groups().heartbeat(GROUP, joining)));
            time.runFor(30_000);
        }

        time.runFor(SimBroker.RETENTION_MS);
        assertThat(committed()).isOne();

        time.runFor(20_000);
        assertThat(committed()).isEqualTo(-1);
    }

    @Test
    void anUnusedTransactionalIdExpires() {
        SimCalls.Call<ProducerIdentity> init = core -> core.transactions().init("t", 1000, ProducerIdentity.NONE);
        long first = calls.await(calls.onTransaction("t", init)).value().id();

        time.runFor(SimBroker.RETENTION_MS - 5000);
        assertThat(calls.await(calls.onTransaction("t", init)).value().id()).isEqualTo(first);

        time.runFor(SimBroker.RETENTION_MS + 5000);
        assertThat(calls.await(calls.onTransaction("t", init)).value().id()).isNotEqualTo(first);
    }

    private int coordinator() {
        return cluster.quorum
                .image()
                .topic(InternalTopic.GROUPS)
                .partition(calls.partitionFor(InternalTopic.GROUPS, GROUP))
                .leader();
    }

    private void commit(long offset) {
        assertThat(calls.await(calls.onGroup(GROUP, core -> commitOn(core, offset)))
                        .value())
                .isEmpty();
    }

    private CompletableFuture<Outcome<Map<TopicPartition, ErrorCode>>> commitOn(BrokerServer core, long offset) {
        return core.groups().commit(GROUP, MemberIdentity.NONE, Map.of(read, new OffsetCommit(offset, -1, "")));
    }

    private long committed() {
        return calls.await(calls.committed(GROUP, read)).value();
    }
}
