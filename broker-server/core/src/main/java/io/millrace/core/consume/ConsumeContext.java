package io.millrace.core.consume;

import io.millrace.core.call.CallContext;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.v1.ConsumeResponse;
import java.util.UUID;
import java.util.function.Supplier;

/** What the parts of one Consume call share. All of them run on the call's loop. */
record ConsumeContext(
        CallContext call,
        MemberResponses<ConsumeResponse> responses,
        MetadataCache metadata,
        GroupRpcs groups,
        LeaderRouter leaders,
        RequestScheduler scheduler,
        Supplier<UUID> newIds) {}
