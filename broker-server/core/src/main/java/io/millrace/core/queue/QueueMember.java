package io.millrace.core.queue;

import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.security.TopicAction;
import io.millrace.v1.ReceiveRequest;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/** Who a Receive call's member is, and what it has asked for. */
record QueueMember(String groupId, String id, List<String> topics, int maxUnsettled, ReadLimits limits) {
    private static final int DEFAULT_MAX_UNSETTLED = 100;

    /** Throws a RefusedException if the request is invalid. */
    static QueueMember of(ReceiveRequest.Join join, UUID id) {
        RequestFields.groupId(join.getGroupId());
        RefusedException.require(join.getTopicsCount() > 0, "Name at least one topic");
        join.getTopicsList().forEach(name -> RefusedException.valueOrThrow(TopicNames.check(name)));
        RefusedException.require(join.getMaxUnsettled() >= 0, "max_unsettled cannot be negative");
        return new QueueMember(
                join.getGroupId(),
                id.toString(),
                join.getTopicsList(),
                join.getMaxUnsettled() == 0 ? DEFAULT_MAX_UNSETTLED : join.getMaxUnsettled(),
                ReadLimits.of(join.getMaxBytes(), Isolation.READ_UNCOMMITTED));
    }

    /** Asked again as the stream runs, since it outlives changes to the ACLs. */
    void demandRead(CallContext call, Collection<String> topicNames) {
        RefusedException.demand(call.permissions().toUseGroup(groupId));
        RefusedException.demand(call.permissions().onTopics(TopicAction.FETCH, topicNames));
    }
}
