package io.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.QuorumStateFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker starts again and again on one directory, with different settings. Nothing is dialled. */
class QuorumAddressesTest {
    private static final Address OLD = new Address("127.0.0.1", 9001);
    private static final Address NEW = new Address("127.0.0.1", 9002);
    private static final Address LATER = new Address("127.0.0.1", 9003);

    @TempDir
    Path directory;

    @Test
    void aFirstStartUsesTheSettings() {
        assertThat(start(OLD, VoterChoice.NONE, OLD)).containsExactly(OLD);
    }

    @Test
    void unchangedSettingsStillFindAQuorumWhoseVotersWereAllReplaced() {
        start(OLD, VoterChoice.NONE, LATER);

        assertThat(start(OLD, VoterChoice.NONE, LATER)).containsExactly(LATER, OLD);
    }

    @Test
    void settingsThatNameAnotherQuorumNeedTheOperatorsChoice() {
        start(OLD, VoterChoice.NONE, OLD);

        assertThatThrownBy(() -> start(NEW, VoterChoice.NONE, NEW))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll(OLD.toString(), NEW.toString(), "--use-voters configured");
    }

    @Test
    void choosingTheRememberedVotersIgnoresTheSettings() {
        start(OLD, VoterChoice.NONE, OLD);

        assertThat(start(NEW, VoterChoice.REMEMBERED, OLD)).containsExactly(OLD);
    }

    @Test
    void choosingTheConfiguredVotersForgetsTheOldOnesButDoesNotUndoLaterChanges() {
        start(OLD, VoterChoice.NONE, OLD);

        assertThat(start(NEW, VoterChoice.CONFIGURED, LATER)).containsExactly(NEW);
        assertThat(start(NEW, VoterChoice.CONFIGURED, LATER)).containsExactly(LATER, NEW);
    }

    /** Returns the addresses that the broker would dial. It then learns from the quorum's leader who the voter is. */
    private List<Address> start(Address configured, VoterChoice choice, Address actualVoter) {
        NodeConfig config =
                NodeConfigs.broker(List.of(directory), Map.of("controller.quorum.voters", "2@" + configured));
        try (var stateFile = new QuorumStateFile(List.of(directory))) {
            KnownVoters known =
                    QuorumAddresses.settle(config, null, stateFile, choice).knownVoters();
            List<Address> dialled = known.addresses(false);
            known.update(VoterSets.of(new UUID(1, 2), Map.of(2, actualVoter)));
            return dialled;
        }
    }
}
