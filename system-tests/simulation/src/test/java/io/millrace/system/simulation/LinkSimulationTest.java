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

/** Generated histories of two clusters and a link, with unclean elections at the source and faults during promotions. */
@AddLifecycleHook(QuietLogs.class)
class LinkSimulationTest {
    @Property(seed = "4", tries = 20, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    void aQuickSampleOfHistoriesIsSafeAndDeterministic(@ForAll("histories") LinkHistory history) {
        assertThat(history.run()).isEqualTo(history.run());
    }

    @Tag("slow")
    @Property(seed = "5", tries = 100, edgeCases = EdgeCasesMode.NONE, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    @AddLifecycleHook(PropertyOverrides.class)
    void theCopyIsExactAndThePromotionLosesNothing(@ForAll("histories") LinkHistory history) {
        history.run();
    }

    @Provide
    Arbitrary<LinkHistory> histories() {
        return LinkHistory.any();
    }
}
