package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.ReserveProducerIds;

/** Routes each admin call that a broker forwards to the decision that handles it. */
final class CallDispatcher {
    private CallDispatcher() {}

    static CallReply dispatch(MetadataDraft draft, Call call, ActiveController active) {
        MetadataDraft target = call.getValidateOnly() ? new MetadataDraft(draft.image()) : draft;
        var reply = CallReply.newBuilder().setId(call.getId());
        Outcome<CallReply.Builder> outcome = switch (call.getKindCase()) {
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
            case ADD_VOTER, REMOVE_VOTER -> throw new IllegalStateException("The log itself changes the voters");
            case KIND_NOT_SET ->
                Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "The controller runs an older release.");
        };
        return outcome.isOk() ? outcome.value().build() : refusal(call, outcome.error(), outcome.message());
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
        long first = draft.image().nextProducerId();
        draft.add(new ProducerIdsReserved(first + Math.max(0, request.getCount())));
        return first;
    }
}
