package io.millrace.core;

import io.millrace.core.authorized.AuthorizedShareFetch;
import io.millrace.core.authorized.AuthorizedShareOffsets;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.settings.ShareSettings;
import io.millrace.core.share.DeadLetterTopics;
import io.millrace.core.share.ShareContext;
import io.millrace.core.share.ShareCounts;
import io.millrace.core.share.ShareMemory;
import io.millrace.core.share.ShareService;
import io.millrace.core.share.ShareSessions;
import io.millrace.core.share.ShareStateClient;
import io.millrace.replication.ReplicaManager;
import java.time.InstantSource;

/** Wires what a broker does for share groups. */
public record ShareServices(
        ShareGroupCoordinator groups,
        ShareService service,
        AuthorizedShareFetch fetches,
        AuthorizedShareOffsets offsets) {

    /** The parts of the heap for share-partitions and for share sessions. */
    private static final int PARTITION_HEAP_PARTS = 8;

    private static final int SESSION_HEAP_PARTS = 40;

    static ShareServices of(
            BrokerServer server,
            ReplicaManager replicas,
            RequestRouter router,
            LeaderRouter leaders,
            InstantSource clock) {
        long heapBytes = Runtime.getRuntime().maxMemory();
        var groups = new ShareGroupCoordinator(server.groups());
        var context = new ShareContext(
                replicas,
                server.configCache(),
                server.offsets(),
                new ShareStateClient(groups, router, server.peers()),
                new DeadLetterTopics(
                        server.configCache(), leaders, server.peers(), server.topics()::createForDeadLetters),
                clock,
                new ShareMemory(heapBytes / PARTITION_HEAP_PARTS),
                new ShareCounts());
        var service = new ShareService(
                context, server.metadata()::image, server.stats().topics());
        var sessions = new ShareSessions(
                service, server.configCache().node().get(ShareSettings.MAX_SESSIONS), heapBytes / SESSION_HEAP_PARTS);
        return new ShareServices(
                groups,
                service,
                new AuthorizedShareFetch(
                        server.metadata(), service, sessions, server.stats().clients()),
                new AuthorizedShareOffsets(server.metadata(), groups, leaders, server.peers()));
    }
}
