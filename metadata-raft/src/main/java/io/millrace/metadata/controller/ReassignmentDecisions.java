package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.ClusterLoad;
import io.millrace.metadata.balance.PlannedReassignment;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Balance;
import io.millrace.metadata.proto.ChangeFactor;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.proto.PartitionResult;
import io.millrace.metadata.proto.Reassign;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;

/** Starts and cancels reassignments that a user requests (KIP-455). A refusal adds nothing to the draft. */
final class ReassignmentDecisions {
    /** Keeps the change well within one Raft entry. */
    static final int MAX_REASSIGNMENTS_PER_CALL = 50_000;

    private ReassignmentDecisions() {}

    static Outcome<List<PartitionResult>> reassign(MetadataDraft draft, Reassign plan, boolean repeated) {
        return check(plan, draft.image())
                .map(checked -> checked.getItemsList().stream()
                        .map(item -> PartitionResults.of(item.getName(), startOrCancel(draft, item, repeated)))
                        .toList());
    }

    static Outcome<Done> changeFactor(
            MetadataDraft draft, ChangeFactor request, ClusterLoad load, BalanceSettings settings) {
        Topic topic = draft.image().topic(request.getTopic());
        if (topic == null) {
            return TopicDecisions.unknownTopic(request.getTopic());
        }
        if (topic.partitionCount() > MAX_REASSIGNMENTS_PER_CALL) {
            return tooManyReassignments();
        }
        return Balancer.changeFactor(draft.image(), load, settings, topic, request.getFactor())
                .map(moves -> {
                    moves.forEach(planned -> start(draft, planned));
                    return Done.DONE;
                });
    }

    static void start(MetadataDraft draft, PlannedReassignment planned) {
        draft.edit(
                planned.id(),
                edit -> edit.reassignTo(
                        planned.reassignment().target(), planned.reassignment().cause()));
    }

    static Outcome<Done> requestRebalance(MetadataDraft draft, Balance request) {
        if (!request.getDryRun()) {
            draft.add(new RebalanceStateChanged(RebalanceState.REQUESTED));
        }
        return Done.OK;
    }

    /** Unpins a topic's manually assigned partitions, so that the balancer may reassign them. */
    static Outcome<Done> release(MetadataDraft draft, String name) {
        Topic topic = draft.image().topic(name);
        if (topic == null) {
            return TopicDecisions.unknownTopic(name);
        }
        for (int index = 0; index < topic.partitionCount(); index++) {
            draft.edit(new PartitionId(topic.id(), index), PartitionEdit::unpin);
        }
        return Done.OK;
    }

    private static Outcome<Reassign> check(Reassign plan, ClusterImage image) {
        if (plan.getItemsCount() > MAX_REASSIGNMENTS_PER_CALL) {
            return tooManyReassignments();
        }
        var named = new HashSet<PartitionName>();
        for (Reassign.Item item : plan.getItemsList()) {
            Outcome<PartitionId> id = PartitionResults.find(item.getName(), image);
            if (!id.isOk() && !plan.getSkipUnknown()) {
                return id.refusal();
            }
            if (!named.add(item.getName())) {
                return refusePlan(ErrorCode.INVALID_REPLICA_ASSIGNMENT, item, "It is named twice.");
            }
            if (!id.isOk() || !item.hasTarget()) {
                continue;
            }
            Partition partition = requireNonNull(image.partition(id.value()));
            List<Integer> target = item.getTarget().getBrokerIdsList();
            Optional<String> problem = target.isEmpty()
                    ? Optional.of("It needs at least one replica.")
                    : ReplicaPlacer.validateAssignment(target, partition.replicas(), image);
            if (problem.isPresent()) {
                return refusePlan(ErrorCode.INVALID_REPLICA_ASSIGNMENT, item, problem.get());
            }
            int factor = partition.target().size();
            if (!plan.getAllowFactorChange() && target.size() != factor) {
                return refusePlan(
                        ErrorCode.INVALID_REPLICATION_FACTOR,
                        item,
                        "Its replication factor would change from " + factor + " to " + target.size() + ".");
            }
        }
        return Outcome.ok(plan);
    }

    private static Outcome<PartitionId> startOrCancel(MetadataDraft draft, Reassign.Item item, boolean repeated) {
        return PartitionResults.find(item.getName(), draft.image()).flatMap(id -> {
            PartitionReassignment reassignment =
                    requireNonNull(draft.image().partition(id)).reassignment();
            if (item.hasTarget()) {
                draft.edit(
                        id,
                        edit -> edit.reassignTo(item.getTarget().getBrokerIdsList(), PartitionReassignment.Cause.HAND));
            } else if (reassignment != null) {
                draft.edit(id, edit -> edit.reassignTo(reassignment.origin(), PartitionReassignment.Cause.UNDO));
            } else if (!repeated) {
                return Outcome.refused(
                        ErrorCode.NO_REASSIGNMENT_IN_PROGRESS,
                        PartitionResults.label(item.getName()) + " is not being reassigned.");
            }
            return Outcome.ok(id);
        });
    }

    private static <T> Outcome<T> refusePlan(ErrorCode error, Reassign.Item item, String reason) {
        return Outcome.refused(
                error, "Nothing was reassigned, because of " + PartitionResults.label(item.getName()) + ". " + reason);
    }

    private static <T> Outcome<T> tooManyReassignments() {
        return Outcome.refused(
                ErrorCode.POLICY_VIOLATION,
                "At most " + MAX_REASSIGNMENTS_PER_CALL + " partitions can be reassigned in one call.");
    }
}
