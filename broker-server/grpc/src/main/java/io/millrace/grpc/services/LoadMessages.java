package io.millrace.grpc.services;

import io.millrace.common.Uuids;
import io.millrace.core.authorized.AuthorizedStats.VisibleStats;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.ClientName;
import io.millrace.core.stats.ConnectionStats;
import io.millrace.core.stats.RequestStats;
import io.millrace.core.stats.Traffic;
import io.millrace.v1.ClientTraffic;
import io.millrace.v1.DescribeLoadResponse;
import io.millrace.v1.TopicTraffic;
import io.millrace.v1.TrafficTotals;

/** Puts a broker's counters into the response of DescribeLoad. */
final class LoadMessages {
    private LoadMessages() {}

    static DescribeLoadResponse load(int nodeId, BrokerStats stats, VisibleStats visible) {
        var load = DescribeLoadResponse.newBuilder()
                .setNodeId(nodeId)
                .setStartTimeMs(stats.startTimeMs())
                .setUptimeMs(stats.uptimeMs())
                .setTraffic(totals(stats.topics().total()))
                .setConnections(stats.connections().counts().stream()
                        .mapToLong(ConnectionStats.ConnectionCount::open)
                        .sum())
                .setQueuedIoTasks(stats.threads().queuedIoTasks());
        stats.threads()
                .shards()
                .forEach(shard -> load.addShardsBuilder()
                        .setShard(shard.shard())
                        .setBusyNs(shard.busyNs())
                        .setQueuedTasks(shard.queuedTasks()));
        for (RequestStats.Api api : stats.requests().used()) {
            load.setRequests(load.getRequests() + api.requests());
            api.errors().values().forEach(count -> load.setErrors(load.getErrors() + count));
        }
        visible.topics()
                .forEach(total -> load.addTopics(TopicTraffic.newBuilder()
                        .setTopic(total.topic().name())
                        .setTopicId(Uuids.format(total.topic().id()))
                        .setTraffic(totals(total.traffic()))));
        visible.clients().forEach((name, traffic) -> {
            // Its growth is past traffic, which would look like a rate.
            if (!name.equals(ClientName.EVICTED)) {
                load.addClients(ClientTraffic.newBuilder()
                        .setPrincipal(name.principal())
                        .setClientId(name.clientId())
                        .setTraffic(totals(traffic)));
            }
        });
        return load.build();
    }

    private static TrafficTotals totals(Traffic traffic) {
        return TrafficTotals.newBuilder()
                .setProducedBytes(traffic.producedBytes())
                .setProducedRecords(traffic.producedRecords())
                .setFetchedBytes(traffic.fetchedBytes())
                .setFetchedRecords(traffic.fetchedRecords())
                .build();
    }
}
