package io.millrace.metadata.ratis;

import static io.millrace.metadata.ratis.FastElection.FIRST_TURN_MS;
import static io.millrace.metadata.ratis.FastElection.SUSPICION_MS;
import static io.millrace.metadata.ratis.FastElection.TURN_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When a voter starts an election, on a clock that the test moves. ProcessQuorumTest does so on real Ratis. */
class FastElectionTest {
    private static final Address LEADER = new Address("leader", 9093);
    private static final long ROUND_MS = 10;

    private final List<Long> electionsAtMs = new ArrayList<>();
    private long nowMs;
    private long heardMs;
    private Address leader = LEADER;
    private boolean follows = true;
    private boolean isPortClosed;
    private int rank;
    private int probes;
    private final FastElection fastElection = new FastElection(new ScriptedVoter(), this::probe, () -> nowMs);

    @Test
    void aLeaderWhoseStreamsHoldIsNotProbed() {
        pass(5000);
        assertThat(probes).isZero();
        assertThat(electionsAtMs).isEmpty();
    }

    @Test
    void aLeaderThatStillListensIsKeptAndSoonLeftAlone() {
        fastElection.onLeaderStreamBroken();
        pass(5000);
        assertThat(probes).isEqualTo(SUSPICION_MS / ROUND_MS);
        assertThat(leader).isEqualTo(LEADER);
        assertThat(electionsAtMs).isEmpty();
    }

    @Test
    void aVoterStartsAnElectionInItsTurnOnceTheLeadersPortHasClosed() {
        rank = 1;
        fastElection.onLeaderStreamBroken();
        pass(50);
        isPortClosed = true;
        pass(2 * TURN_MS);
        assertThat(electionsAtMs).containsExactly(50 + FIRST_TURN_MS + TURN_MS);
    }

    @Test
    void aVoterThatHasJustVotedGivesTheWinnerTime() {
        rank = 1;
        isPortClosed = true;
        fastElection.onLeaderStreamBroken();
        pass(100);
        heardMs = nowMs;
        pass(TURN_MS);
        assertThat(electionsAtMs).isEmpty();
        pass(TURN_MS + ROUND_MS);
        assertThat(electionsAtMs).hasSize(1);
    }

    @Test
    void aLastMessageOfTheDeadLeaderDoesNotBringItBack() {
        isPortClosed = true;
        fastElection.onLeaderStreamBroken();
        pass(ROUND_MS);
        leader = LEADER;
        heardMs = nowMs;
        pass(FIRST_TURN_MS + ROUND_MS);
        assertThat(electionsAtMs).hasSize(1);
    }

    @Test
    void onlyAFollowerStartsAnElection() {
        leader = null;
        follows = false;
        pass(5000);
        assertThat(electionsAtMs).isEmpty();
    }

    private void pass(long millis) {
        for (long untilMs = nowMs + millis; nowMs < untilMs; nowMs += ROUND_MS) {
            fastElection.poll();
        }
    }

    private boolean probe(Address address) {
        probes++;
        return isPortClosed;
    }

    private final class ScriptedVoter implements FastElection.Voter {
        @Override
        public boolean isFollower() {
            return follows;
        }

        @Override
        public Address leader() {
            return leader;
        }

        @Override
        public long quietMs() {
            return nowMs - heardMs;
        }

        @Override
        public int rankAfter(Address gone) {
            return rank;
        }

        @Override
        public void clearLeader(Address gone) {
            leader = null;
        }

        @Override
        public void startElection() {
            electionsAtMs.add(nowMs);
            heardMs = nowMs;
        }
    }
}
