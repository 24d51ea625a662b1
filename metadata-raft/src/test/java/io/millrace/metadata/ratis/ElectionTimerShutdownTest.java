package io.millrace.metadata.ratis;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.ratis.internal.RatisRoleChanges;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.util.LifeCycle;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A voter's log is closed while the voter is granting a vote. */
class ElectionTimerShutdownTest {
    private RaftServer server;
    private RaftGroupView group;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        VoterStorage.format(directory, Map.of(), false, List.of(), FinalizedFeatures.NEWEST);
        VoterStorage storage = VoterStorage.open(directory);
        storage.advance(VoterStorage.Stage.MEMBER, UUID.randomUUID());
        Address anyPort = new Address("127.0.0.1", 0);
        var settings =
                new QuorumSettings("cluster", 1, storage.directoryId(), anyPort, anyPort, Map.of(), 1000, 750, false);
        server = RaftServer.newBuilder()
                .setServerId(RaftPeers.peerId(1))
                .setProperties(RatisTuning.properties(settings, storage.directory()))
                .setStateMachineRegistry(groupId -> new BaseStateMachine())
                .build();
        server.start();
        group = new RaftGroupView(server, settings, storage);
        group.open();
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @Test
    void aNodeThatStopsLeavesNoElectionTimer() throws Exception {
        assertTimerEnds(() -> {
            group.close();
            return true;
        });
    }

    @Test
    void aNodeThatLeavesTheVotersLeavesNoElectionTimer() throws Exception {
        assertTimerEnds(group::removeClosedGroup);
    }

    private void assertTimerEnds(Callable<Boolean> close) throws Exception {
        RaftServer.Division division = group.division();
        var closing = new FutureTask<>(close);
        Thread timer;
        synchronized (division) {
            new Thread(closing).start();
            await().atMost(60, SECONDS).until(() -> division.getInfo().getLifeCycleState() == LifeCycle.State.CLOSED);
            timer = RatisRoleChanges.becomeFollower(division);
            assertThat(timer.isAlive()).isTrue();
        }
        closing.get(60, SECONDS);

        timer.join(SECONDS.toMillis(20));
        assertThat(timer.isAlive()).isFalse();
    }
}
