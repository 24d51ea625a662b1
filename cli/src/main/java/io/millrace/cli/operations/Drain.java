package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.Failures;
import io.millrace.client.admin.Operations;
import io.millrace.v1.DescribeDrainResponse;
import java.time.Duration;

/** Starts a drain, or joins one that is running, and follows it until the broker is empty. */
final class Drain {
    /** The balancer is asked why once nothing has changed for this long, since an answer takes a whole plan. */
    private static final long STALL_NS = Duration.ofSeconds(2).toNanos();

    private Drain() {}

    /** Gives how many replicas left while it watched. */
    static int run(Operations operations, int brokerId) {
        DescribeDrainResponse before = operations.describeDrain(brokerId).join();
        Failures.awaitChange(operations.drain(brokerId));
        int total = before.getBroker().getReplicaCount();
        if (total > 0) {
            Failures.tell((before.getBroker().getDraining() ? "Resuming the drain of broker " : "Draining broker ")
                    + brokerId + ". It goes on if you interrupt this command; to end it: millrace broker drain "
                    + brokerId + " --cancel");
        }
        var commentary = new Commentary("The drain");
        int lastLeft = total;
        long quietSinceNs = System.nanoTime();
        while (true) {
            DescribeDrainResponse status = commentary.ask(() -> operations.describeDrain(brokerId));
            int left = status.getBroker().getReplicaCount();
            require(
                    status.getBroker().getDraining(),
                    "The drain of broker " + brokerId + " was cancelled, with " + Words.count(left, "replica")
                            + " left on it");
            if (left == 0) {
                return total;
            }
            total = Math.max(total, left);
            commentary.progress(
                    total - left,
                    total,
                    (total - left) + " of " + Words.count(total, "replica") + " moved, " + status.getLeavingCount()
                            + " under way");
            if (left != lastLeft) {
                lastLeft = left;
                quietSinceNs = System.nanoTime();
            } else if (System.nanoTime() - quietSinceNs > STALL_NS) {
                commentary.obstacles(commentary.ask(operations::describeBalance));
                quietSinceNs = System.nanoTime();
            }
            commentary.pause();
        }
    }
}
