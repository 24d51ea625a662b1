package io.millrace.metadata.controller;

import io.millrace.common.Address;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.IsrProposal;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.proto.ReplicaList;
import io.millrace.metadata.proto.StoredTopic;
import io.millrace.runtime.Loop;
import io.millrace.runtime.TimerWheel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntFunction;

/** Drives decisions on a draft, as brokers would. */
final class DecisionFixture {
    final MetadataDraft draft = new MetadataDraft(ClusterImage.EMPTY);
    final UncleanRecovery uncleanRecovery = new UncleanRecovery(false, new StoppedClock());
    private UUID topicId;

    static BrokerRegistration registration(int id, String rack, int disk, boolean syncs) {
        return new BrokerRegistration(
                id,
                UUID.randomUUID(),
                Set.of(new UUID(id, disk)),
                rack,
                Map.of("A", new Address("::1", 9000 + id)),
                "A",
                1,
                2,
                syncs,
                0);
    }

    static DecisionFixture withBrokers(int count, IntFunction<String> racks) {
        var fixture = new DecisionFixture();
        for (int id = 1; id <= count; id++) {
            fixture.draft.add(new BrokerChanged(new RegisteredBroker(
                    registration(id, racks.apply(id), 0, false),
                    fixture.image().version() + 1,
                    RegisteredBroker.State.ACTIVE,
                    false,
                    false)));
        }
        return fixture;
    }

    /** Brokers 1 to 3, and one partition on all of them that needs two in sync. */
    static DecisionFixture withPartition(Map<String, String> configs) {
        var fixture = withBrokers(3, id -> null);
        var request = request("t").addAssignments(ReplicaList.newBuilder().addAllBrokerIds(List.of(1, 2, 3)));
        request.getTopicBuilder().putAllConfigs(configs);
        fixture.topicId = MetadataProtos.uuid(
                TopicDecisions.create(fixture.draft, request.build()).value().getId());
        return fixture;
    }

    static CreateTopic.Builder request(String name) {
        return CreateTopic.newBuilder()
                .setTopic(StoredTopic.newBuilder()
                        .setId(MetadataProtos.of(UUID.randomUUID()))
                        .setName(name));
    }

    ClusterImage image() {
        return draft.image();
    }

    Partition partition() {
        return image().topic(topicId).partition(0);
    }

    void fence(int... ids) {
        Arrays.stream(ids)
                .forEach(id -> BrokerDecisions.changeState(draft, image().broker(id), RegisteredBroker.State.FENCED));
    }

    void unfence(int id) {
        BrokerDecisions.changeState(draft, image().broker(id), RegisteredBroker.State.ACTIVE);
    }

    void restartCleanly(int id) {
        restart(id, 0, image().broker(id).epoch(), false);
    }

    void restartAfterCrash(int id) {
        restart(id, 0, -1, false);
    }

    void restart(int id, int disk, long cleanShutdownEpoch, boolean lostData) {
        BrokerDecisions.register(draft, registration(id, null, disk, false), cleanShutdownEpoch, lostData);
        unfence(id);
    }

    IsrProposal proposal(Integer... isr) {
        var proposal = IsrProposal.newBuilder()
                .setTopicId(MetadataProtos.of(topicId))
                .setPartitionEpoch(partition().partitionEpoch())
                .addAllIsr(List.of(isr));
        Arrays.stream(isr)
                .forEach(id -> proposal.putJoinerEpochs(id, image().broker(id).epoch()));
        return proposal.build();
    }

    void propose(IsrProposal proposal) {
        IsrDecisions.decide(draft, image().broker(partition().leader()), proposal);
    }

    void report(int id, int lastEpoch, long endOffset) {
        uncleanRecovery.onLogReport(
                draft,
                image().broker(id),
                LogReport.newBuilder()
                        .setTopicId(MetadataProtos.of(topicId))
                        .setLeaderEpoch(partition().leaderEpoch())
                        .setLastEpoch(lastEpoch)
                        .setEndOffset(endOffset)
                        .build());
    }

    static final class StoppedClock implements Loop {
        @Override
        public long nowMs() {
            return 0;
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            throw new AssertionError("Decisions set no timers");
        }

        @Override
        public boolean inLoop() {
            return true;
        }

        @Override
        public TimerWheel timerWheel() {
            throw new AssertionError("The code under test uses no DeadlineTimer");
        }

        @Override
        public void execute(Runnable task) {
            task.run();
        }
    }
}
