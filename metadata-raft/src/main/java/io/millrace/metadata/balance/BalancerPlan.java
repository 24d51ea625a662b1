package io.millrace.metadata.balance;

import io.millrace.metadata.image.RebalanceState;
import java.util.List;
import java.util.Set;

/**
 * The balancer's result. The reassignments depend on each other: start all or none.
 *
 * @param partial whether more reassignments would follow these
 * @param blockers a sentence for each thing that the balancer cannot do yet
 * @param rebalanceState the image's state once the reassignments have started
 * @param hotBrokers the brokers that carry too much traffic at this moment
 */
public record BalancerPlan(
        List<PlannedReassignment> reassignments,
        boolean partial,
        List<String> blockers,
        RebalanceState rebalanceState,
        Set<Integer> hotBrokers) {}
