package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.ReserveProducerIds;
import java.util.Map;

/** Routes each admin call that a broker forwards to the decision that handles it. */
final class CallDispatcher {
    private CallDispatcher() {}

    /** @param voters the voters' answers to a query that was made for this call, if it {@link #needsVoterReleases} */
    static CallReply dispatch(
            MetadataDraft draft, Call call, ActiveController active, Map<Integer, NodeRelease> voters) {
        MetadataDraft target = call.getValidateOnly() ? new MetadataDraft(draft.image()) : draft;
        Outcome<CallReply.Builder> outcome = target.withinLevel(() -> decide(target, call, active, voters));
        return outcome.isOk() ? outcome.value().build() : refusal(call, outcome.error(), outcome.message());
    }

    static boolean needsVoterReleases(Call call) {
        return call.hasDescribeUpgrade() || call.hasFinalizeUpgrade() || call.hasUpdateFeatures();
    }

    private static Outcome<CallReply.Builder> decide(
            MetadataDraft target, Call call, ActiveController active, Map<Integer, NodeRelease> voters) {
        var reply = CallReply.newBuilder().setId(call.getId());
        return switch (call.getKindCase()) {
            case CREATE_TOPIC ->
                TopicDecisions.create(target, call.getCreateTopic()).map(reply::setTopic);
            case DELETE_TOPIC ->
                TopicDecisions.delete(target, call.getDeleteTopic(), call.getRepeated())
                        .map(reply::setTopic);
            case ADD_PARTITIONS ->
                TopicDecisions.addPartitions(target, call.getAddPartitions(), call.getRepeated())
                        .map(reply::setTopic);
            case RESERVE_PRODUCER_IDS ->
                Outcome.ok(reply.setFirstProducerId(reserve(target, call.getReserveProducerIds())));
            case REPLACE_CONFIGS ->
                ConfigDecisions.replace(target, call.getReplaceConfigs()).map(applied -> reply.setOvertaken(!applied));
            case CATCH_UP -> {
                if (call.getCatchUp().getProveOffice()) {
                    // The record changes nothing, but only the current leader of the quorum can commit it.
                    target.add(new ProducerIdsReserved(target.image().nextProducerId()));
                }
                yield Outcome.ok(reply);
            }
            case DESCRIBE_QUORUM -> Outcome.ok(reply.setQuorum(active.describeQuorum()));
            case REASSIGN ->
                ReassignmentDecisions.reassign(target, call.getReassign(), call.getRepeated())
                        .map(reply::addAllResults);
            case ELECT_LEADERS ->
                ElectionDecisions.elect(target, call.getElectLeaders(), active.uncleanRecovery(), call.getRepeated())
                        .map(reply::addAllResults);
            case CHANGE_FACTOR ->
                ReassignmentDecisions.changeFactor(
                                target,
                                call.getChangeFactor(),
                                active.balancerDriver().clusterLoad(),
                                active.balancerDriver().settings())
                        .map(done -> reply);
            case RELEASE ->
                ReassignmentDecisions.release(target, call.getRelease().getTopic())
                        .map(done -> reply);
            case DRAIN ->
                BrokerDecisions.drain(
                                target,
                                call.getDrain().getBrokerId(),
                                call.getDrain().getDraining())
                        .map(done -> reply);
            case UNREGISTER -> unregister(target, call, active.describeQuorum()).map(done -> reply);
            case BALANCE ->
                ReassignmentDecisions.requestRebalance(target, call.getBalance())
                        .map(done -> reply);
            case CHANGE_ACCESS ->
                AccessDecisions.change(target, call.getChangeAccess()).map(done -> reply);
            case REPLACE_CLAIM -> {
                RemoteDecisions.replaceClaim(target, call.getReplaceClaim());
                yield Outcome.ok(reply);
            }
            case REPLACE_BACKUPS ->
                Outcome.ok(reply.setOvertaken(!RemoteDecisions.replaceBackups(target, call.getReplaceBackups())));
            case BEGIN_RESTORE ->
                RestoreDecisions.begin(target, call.getBeginRestore()).map(done -> reply);
            case END_RESTORE -> {
                RestoreDecisions.end(target, call.getEndRestore());
                yield Outcome.ok(reply);
            }
            case CHANGE_LINK ->
                LinkDecisions.change(target, call.getChangeLink(), call.getRepeated())
                        .map(applied -> reply.setOvertaken(!applied));
            case DESCRIBE_UPGRADE ->
                Outcome.ok(reply.setUpgrade(
                        active.upgradeStatus(target.image(), voters).toReport()));
            case FINALIZE_UPGRADE -> {
                UpgradeStatus status = active.upgradeStatus(target.image(), voters);
                yield FeatureDecisions.finalizeUpgrade(target, status).map(done -> reply.setUpgrade(status.toReport()));
            }
            case UPDATE_FEATURES ->
                FeatureDecisions.update(target, call.getUpdateFeatures(), active.upgradeStatus(target.image(), voters))
                        .map(done -> reply);
            case ADD_VOTER, REMOVE_VOTER -> throw new IllegalStateException("The log itself changes the voters");
            case KIND_NOT_SET ->
                Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "The controller runs an older release.");
        };
    }

    static CallReply refusal(Call call, ErrorCode error, String message) {
        return CallReply.newBuilder()
                .setId(call.getId())
                .setError(error.name())
                .setMessage(message)
                .build();
    }

    private static Outcome<Done> unregister(MetadataDraft draft, Call call, QuorumReport quorum) {
        int id = call.getUnregister().getBrokerId();
        boolean votes = quorum.getVotersList().stream().anyMatch(voter -> voter.getId() == id);
        return BrokerDecisions.unregister(draft, id, votes, call.getRepeated());
    }

    private static long reserve(MetadataDraft draft, ReserveProducerIds request) {
        ClusterImage image = draft.image();
        // A cluster that has given out ids keeps counting until it gets a link, so that its producers' ids stay in one
        // range.
        boolean isNew = image.nextProducerId() == 0
                && FeatureGate.LINKS.check(image.features()).isOk();
        long first = isNew ? ProducerIdRange.nextInRange(image) : image.nextProducerId();
        draft.add(new ProducerIdsReserved(first + Math.max(0, request.getCount())));
        return first;
    }
}
