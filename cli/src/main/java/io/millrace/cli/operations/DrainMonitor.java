package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandErrors;
import io.millrace.client.admin.Operations;
import io.millrace.v1.DescribeDrainResponse;
import java.time.Duration;

/** Starts a drain, or joins one that is running, and follows it until the broker is empty. */
final class DrainMonitor {
    /**
     * Asks why a drain is held back only after this long without progress, since the controller must compute a plan.
     */
    private static final long STALL_NS = Duration.ofSeconds(2).toNanos();

    private DrainMonitor() {}

    /** Returns the number of replicas that left the broker during this call. */
    static int run(Operations operations, int brokerId) {
        DescribeDrainResponse before = operations.describeDrain(brokerId).join();
        CommandErrors.awaitChange(operations.drain(brokerId));
        int total = before.getBroker().getReplicaCount();
        if (total > 0) {
            CommandErrors.report(
                    (before.getBroker().getDraining() ? "Resuming the drain of broker " : "Draining broker ")
                            + brokerId + ". It goes on if you interrupt this command; to end it: millrace broker drain "
                            + brokerId + " --cancel");
        }
        var monitor = new OperationMonitor("The drain");
        int lastLeft = total;
        long quietSinceNs = System.nanoTime();
        while (true) {
            DescribeDrainResponse status = monitor.poll(() -> operations.describeDrain(brokerId));
            int left = status.getBroker().getReplicaCount();
            require(
                    status.getBroker().getDraining(),
                    "The drain of broker " + brokerId + " was cancelled, with " + ReportText.count(left, "replica")
                            + " left on it");
            if (left == 0) {
                return total;
            }
            total = Math.max(total, left);
            monitor.progress(
                    total - left,
                    total,
                    (total - left) + " of " + ReportText.count(total, "replica") + " moved, " + status.getLeavingCount()
                            + " under way");
            if (left != lastLeft) {
                lastLeft = left;
                quietSinceNs = System.nanoTime();
            } else if (System.nanoTime() - quietSinceNs > STALL_NS) {
                monitor.reportObstacles(monitor.poll(operations::describeBalance));
                quietSinceNs = System.nanoTime();
            }
            monitor.pause();
        }
    }
}
