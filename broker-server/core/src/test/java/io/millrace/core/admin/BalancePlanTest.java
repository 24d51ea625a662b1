package io.millrace.core.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.security.TestPermissions;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.proto.BalanceReport;
import org.junit.jupiter.api.Test;

class BalancePlanTest {
    @Test
    void hiddenTopicsAreCountedButNotNamed() {
        var report = BalanceReport.newBuilder()
                .addHolds("No rack is free (orders-1).")
                .addHolds("No broker has room (secret-0 and 5 more).");
        report.addMovesBuilder().getNameBuilder().setTopic("secret");
        report.addMovesBuilder().getNameBuilder().setTopic("orders");

        BalancePlan plan = BalancePlan.of(
                report.build(),
                TestPermissions.of(TestPermissions.allow(AclOperation.DESCRIBE, ResourceType.TOPIC, "orders")));

        assertThat(plan.stepCount()).isEqualTo(2);
        assertThat(plan.steps()).extracting(step -> step.partition().topic()).containsExactly("orders");
        assertThat(plan.holds()).containsExactly("No rack is free (orders-1).", "No broker has room.");
    }
}
