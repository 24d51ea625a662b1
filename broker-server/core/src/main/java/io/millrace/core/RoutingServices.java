package io.millrace.core;

import io.millrace.core.consume.ConsumeService;
import io.millrace.core.fetch.ReplicaSelector;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.queue.QueueContext;
import io.millrace.core.queue.QueueCoordinatorRpcs;
import io.millrace.core.queue.QueueLeaderRpcs;
import io.millrace.core.queue.RoutedQueues;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.LocalLeader;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.core.routing.v1.RoutedGroups;
import io.millrace.core.routing.v1.RoutedPartitions;
import io.millrace.core.routing.v1.RoutedRecords;
import io.millrace.core.routing.v1.RoutedTransactions;
import io.millrace.replication.ReplicaManager;

/** Wires the services that answer a client on any broker, wherever the leader or coordinator is. */
public record RoutingServices(
        RoutedRecords records,
        RoutedGroups groups,
        RoutedTransactions transactions,
        RoutedPartitions partitions,
        ConsumeService consumers,
        ShareServices shares,
        RoutedQueues queues) {
    static RoutingServices of(
            BrokerServer server, ControllerClient controller, ReplicaManager replicas, Environment environment) {
        MetadataCache metadata = server.metadata();
        var router = new RequestRouter(metadata, server.peers());
        var local = new LocalLeader(
                metadata, server.produce(), server.fetchService(), server.offsets(), server.transactions(), controller);
        var leaders = new LeaderRouter(
                metadata,
                local,
                server.peers(),
                new ReplicaSelector(server.configCache().node()),
                server.security().quotas(),
                server.stats().clients());
        var topics = new TopicResolver(metadata, server.topics());
        var groupRpcs = new GroupRpcs(metadata, server.groups(), router);
        ShareServices shares = ShareServices.of(server, replicas, router, leaders, environment.clock());
        var records = new RoutedRecords(
                topics, leaders, server.produce(), server.producerIds(), server.scheduler(), environment.clock());
        new QueueLeaderRpcs(metadata, shares.service(), server.offsets(), server.scheduler())
                .registerWith(server.peers());
        var queues = new QueueContext(
                metadata,
                server.configCache(),
                new QueueCoordinatorRpcs(shares.groups(), router),
                router,
                server.peers(),
                leaders,
                topics,
                records,
                server.scheduler(),
                server.stats().clients(),
                environment.newIds());
        return new RoutingServices(
                records,
                new RoutedGroups(metadata, groupRpcs),
                new RoutedTransactions(metadata, server.transactions(), router),
                new RoutedPartitions(
                        metadata,
                        router,
                        topics,
                        leaders,
                        server.recordDeleter(),
                        server.transactions().participant()),
                new ConsumeService(metadata, groupRpcs, leaders, server.scheduler(), environment.newIds()),
                shares,
                new RoutedQueues(queues));
    }
}
