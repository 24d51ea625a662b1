package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.PropertyOverrides;
import net.jqwik.api.AfterFailureMode;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AddLifecycleHook;

/** Generated histories of a share group, whose members stall and die while the cluster has faults. */
@AddLifecycleHook(QuietLogs.class)
class QueueSimulationTest {
    @Property(seed = "6", tries = 10, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    void aQuickSampleOfHistoriesIsSafeAndDeterministic(@ForAll("histories") QueueHistory history) {
        assertThat(history.run()).isEqualTo(history.run());
    }

    @Tag("slow")
    @Property(seed = "7", tries = 50, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    @AddLifecycleHook(PropertyOverrides.class)
    void eachRecordIsFinishedAndHasOneHolderAtATime(@ForAll("histories") QueueHistory history) {
        history.run();
    }

    @Provide
    Arbitrary<QueueHistory> histories() {
        return QueueHistory.any();
    }
}
