package io.millrace.metadata.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.VoterSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class KnownVotersTest {
    private static final UUID LOST = new UUID(1, 1);
    private static final UUID RECOVERED = new UUID(2, 2);

    private final List<VoterSet> stored = new ArrayList<>();

    @Test
    void aBrokerStoresARecoveredQuorumsIdOnlyOnceItsLogsAreReconciled() {
        var known = new KnownVoters(List.of(), voters(LOST, 1), true, stored::add);

        known.update(voters(RECOVERED, 2));
        assertThat(known.isRecoveredQuorum()).isTrue();
        assertThat(stored).containsExactly(voters(LOST, 2));

        known.markReconciled();
        assertThat(known.isRecoveredQuorum()).isFalse();
        assertThat(stored).endsWith(voters(RECOVERED, 2));
    }

    @Test
    void aNewBrokersFirstQuorumIsNotARecoveredOne() {
        var known = new KnownVoters(List.of(), VoterSet.getDefaultInstance(), true, stored::add);

        known.update(voters(RECOVERED, 2));

        assertThat(known.isRecoveredQuorum()).isFalse();
        assertThat(stored).containsExactly(voters(RECOVERED, 2));
    }

    private static VoterSet voters(UUID quorumId, int nodeId) {
        return VoterSets.of(quorumId, Map.of(nodeId, new Address("host", nodeId)));
    }
}
