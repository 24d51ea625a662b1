package io.millrace.core.health;

import io.millrace.core.admin.BalancePlan;
import java.util.List;

/** What the balancer plans, the reassignments in progress, and how replicas are spread over the brokers. */
public record BalanceStatus(BalancePlan plan, PartitionSample reassigning, List<BrokerReplicaCounts> brokers) {}
