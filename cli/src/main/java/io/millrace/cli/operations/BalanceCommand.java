package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Operations;
import io.millrace.v1.DescribeBalanceResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows the balancer's plan, or has the controller execute it. */
@Command(name = "balance", description = "Rebalances replicas and leaders now, or shows the plan.")
public final class BalanceCommand implements Callable<Integer> {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--dry-run", description = "Show the plan, and change nothing.")
    private boolean isDryRun;

    @Option(
            names = "--release",
            paramLabel = "TOPIC",
            description = "Let the balancer reassign this topic's manually assigned replicas.")
    private @Nullable String released;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        require(released == null || !isDryRun, "--release changes the cluster, so it does not go with --dry-run");
        try (Admin admin = cluster.admin()) {
            if (released != null) {
                CommandErrors.awaitChange(admin.operations().release(released));
                return CommandResult.print(
                        true,
                        json,
                        Map.of("released", released),
                        List.of("The balancer may now move the replicas of " + released + "."));
            }
            var plan = BalanceReport.of(admin.operations().describeBalance().join());
            if (isDryRun) {
                return CommandResult.print(true, json, plan, plan.lines());
            }
            if (plan.plannedCount() > 0) {
                plan.plannedLines().forEach(CommandErrors::report);
            }
            var result = BalanceReport.of(rebalance(admin.operations()));
            return CommandResult.print(result.holds().isEmpty(), json, result, result.lines());
        }
    }

    /** Returns when the rebalance is complete or held back. The controller resumes one that is held back. */
    private static DescribeBalanceResponse rebalance(Operations operations) {
        CommandErrors.awaitChange(operations.balance());
        var monitor = new OperationMonitor("Balancing");
        long most = 0;
        while (true) {
            DescribeBalanceResponse plan = monitor.poll(operations::describeBalance);
            long open = (long) plan.getUnderWayTotal() + plan.getPlannedTotal();
            if (!plan.getEvening() || (open == 0 && plan.getHoldsCount() > 0)) {
                return plan;
            }
            most = Math.max(most, open);
            monitor.reportObstacles(plan);
            monitor.progress(
                    most - open,
                    most,
                    ReportText.count(plan.getUnderWayTotal(), "move") + " under way, " + plan.getPlannedTotal()
                            + " planned");
            monitor.pause();
        }
    }
}
