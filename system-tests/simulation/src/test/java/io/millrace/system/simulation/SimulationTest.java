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

/** Generated histories of faults. A failure shrinks to a short one, which replays from its seed. */
@AddLifecycleHook(QuietLogs.class)
class SimulationTest {
    @Property(seed = "3", tries = 200, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    void everyRuleHoldsInAQuickSampleOfHistories(@ForAll("histories") History history) {
        history.run();
    }

    @Tag("slow")
    @Property(seed = "1", tries = 1000, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    @AddLifecycleHook(PropertyOverrides.class)
    void everyRuleHoldsAtEveryStepAndTheClusterRecovers(@ForAll("histories") History history) {
        history.run();
    }

    @Property(seed = "2", tries = 20, edgeCases = EdgeCasesMode.NONE)
    void aHistoryIsDeterministic(@ForAll("histories") History history) {
        assertThat(history.run()).isEqualTo(history.run());
    }

    @Provide
    Arbitrary<History> histories() {
        return History.any();
    }
}
