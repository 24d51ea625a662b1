package io.millrace.core.consume;

import io.millrace.core.call.CallContext;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.v1.ConsumeResponse;
import java.util.UUID;
import java.util.function.Supplier;

/** Runs a consumer for each Consume call: a member of a KIP-848 group, which fetches on its client's behalf. */
public final class ConsumeService {
    private final MetadataCache metadata;
    private final GroupRpcs groups;
    private final LeaderRouter leaders;
    private final RequestScheduler scheduler;
    private final Supplier<UUID> newIds;

    public ConsumeService(
            MetadataCache metadata,
            GroupRpcs groups,
            LeaderRouter leaders,
            RequestScheduler scheduler,
            Supplier<UUID> newIds) {
        this.metadata = metadata;
        this.groups = groups;
        this.leaders = leaders;
        this.scheduler = scheduler;
        this.newIds = newIds;
    }

    public ConsumeSession open(CallContext call, ResponseStream<ConsumeResponse> responses) {
        var session = new ConsumeSession(new ConsumeContext(
                call, new MemberResponses<>(call, responses), metadata, groups, leaders, scheduler, newIds));
        responses.onReady(session::onReady);
        return session;
    }
}
