package io.millrace.metadata.balance;

import io.millrace.metadata.image.RebalanceState;
import java.util.List;
import java.util.Set;

/**
 * The balancer's answer. Its moves belong together: start all or none.
 *
 * @param partial whether more moves would follow these
 * @param blockers a sentence for each thing that is held back
 * @param rebalanceState what the image is to say once the moves have started
 * @param hotBrokers the brokers that carry too much traffic at this moment
 */
public record BalancerPlan(
        List<PlannedReassignment> reassignments,
        boolean partial,
        List<String> blockers,
        RebalanceState rebalanceState,
        Set<Integer> hotBrokers) {}
