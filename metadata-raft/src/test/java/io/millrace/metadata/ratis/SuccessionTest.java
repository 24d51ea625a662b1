package io.millrace.metadata.ratis;

import static io.millrace.metadata.ratis.Succession.FIRST_TURN_MS;
import static io.millrace.metadata.ratis.Succession.SUSPICION_MS;
import static io.millrace.metadata.ratis.Succession.TURN_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.Address;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When a voter stands, on a clock that the test moves. ProcessQuorumTest has the same on real Ratis. */
class SuccessionTest {
    private static final Address LEADER = new Address("leader", 9093);
    private static final long ROUND_MS = 10;

    private final List<Long> stoodAtMs = new ArrayList<>();
    private long nowMs;
    private long heardMs;
    private Address leader = LEADER;
    private boolean follows = true;
    private boolean isPortClosed;
    private int rank;
    private int probes;
    private final Succession succession = new Succession(new Seat(), this::probe, () -> nowMs);

    @Test
    void aLeaderWhoseStreamsHoldIsNotProbed() {
        pass(5000);
        assertThat(probes).isZero();
        assertThat(stoodAtMs).isEmpty();
    }

    @Test
    void aLeaderThatStillListensIsKeptAndSoonLeftAlone() {
        succession.onLeaderStreamBroken();
        pass(5000);
        assertThat(probes).isEqualTo(SUSPICION_MS / ROUND_MS);
        assertThat(leader).isEqualTo(LEADER);
        assertThat(stoodAtMs).isEmpty();
    }

    @Test
    void aVoterStandsInItsTurnOnceThePortHasClosed() {
        rank = 1;
        succession.onLeaderStreamBroken();
        pass(50);
        isPortClosed = true;
        pass(2 * TURN_MS);
        assertThat(stoodAtMs).containsExactly(50 + FIRST_TURN_MS + TURN_MS);
    }

    @Test
    void aVoterThatHasJustVotedGivesTheWinnerTime() {
        rank = 1;
        isPortClosed = true;
        succession.onLeaderStreamBroken();
        pass(100);
        heardMs = nowMs;
        pass(TURN_MS);
        assertThat(stoodAtMs).isEmpty();
        pass(TURN_MS + ROUND_MS);
        assertThat(stoodAtMs).hasSize(1);
    }

    @Test
    void aLastMessageOfTheDeadLeaderDoesNotBringItBack() {
        isPortClosed = true;
        succession.onLeaderStreamBroken();
        pass(ROUND_MS);
        leader = LEADER;
        heardMs = nowMs;
        pass(FIRST_TURN_MS + ROUND_MS);
        assertThat(stoodAtMs).hasSize(1);
    }

    @Test
    void onlyAFollowerStands() {
        leader = null;
        follows = false;
        pass(5000);
        assertThat(stoodAtMs).isEmpty();
    }

    private void pass(long millis) {
        for (long untilMs = nowMs + millis; nowMs < untilMs; nowMs += ROUND_MS) {
            succession.makeRound();
        }
    }

    private boolean probe(Address address) {
        probes++;
        return isPortClosed;
    }

    private final class Seat implements Succession.Voter {
        @Override
        public boolean follows() {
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
        public void forget(Address gone) {
            leader = null;
        }

        @Override
        public void stand() {
            stoodAtMs.add(nowMs);
            heardMs = nowMs;
        }
    }
}
