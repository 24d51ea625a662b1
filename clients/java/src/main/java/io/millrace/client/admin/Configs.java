package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.grpc.MethodDescriptor;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.ConfigDescription;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.DescribeConfigsRequest;
import io.millrace.v1.DescribeConfigsResponse;
import io.millrace.v1.ListConfiguredGroupsRequest;
import io.millrace.v1.ListConfiguredGroupsResponse;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Reads and changes the settings of topics, brokers and groups, and brokers' log levels. */
public final class Configs {
    private final ClusterClient link;

    Configs(ClusterClient link) {
        this.link = link;
    }

    /** The settings in force, defaults included, sorted by name. */
    public CompletableFuture<List<ConfigDescription>> describe(ConfigResource resource) {
        var request = DescribeConfigsRequest.newBuilder().setResource(resource).build();
        return offLoop(at(resource, AdminServiceGrpc.getDescribeConfigsMethod(), request)
                .thenApply(DescribeConfigsResponse::getConfigsList));
    }

    /** Atomically sets some configs, and resets others to their inherited values. */
    public CompletableFuture<Void> alter(ConfigResource resource, Map<String, String> set, Collection<String> delete) {
        var request = AlterConfigsRequest.newBuilder()
                .setResource(resource)
                .putAllSet(set)
                .addAllDelete(delete)
                .build();
        return offLoop(
                at(resource, AdminServiceGrpc.getAlterConfigsMethod(), request).thenAccept(reply -> {}));
    }

    /** The level of each of a broker's loggers, in order of name. */
    public CompletableFuture<Map<String, String>> logLevels(int brokerId) {
        return describe(loggersOf(brokerId)).thenApply(loggers -> {
            var levels = new TreeMap<String, String>();
            loggers.forEach(logger -> levels.put(logger.getName(), logger.getValue()));
            return levels;
        });
    }

    /** Sets the levels of some of a broker's loggers until it stops, and gives others the levels that they started with. */
    public CompletableFuture<Void> alterLogLevels(int brokerId, Map<String, String> set, Collection<String> delete) {
        return alter(loggersOf(brokerId), set, delete);
    }

    /** The ids of the groups that have settings of their own, sorted. */
    public CompletableFuture<List<String>> configuredGroups() {
        return offLoop(link.call(
                        AdminServiceGrpc.getListConfiguredGroupsMethod(),
                        ListConfiguredGroupsRequest.getDefaultInstance())
                .thenApply(ListConfiguredGroupsResponse::getGroupIdsList));
    }

    private static ConfigResource loggersOf(int brokerId) {
        return ConfigResource.newBuilder().setBrokerLoggerId(brokerId).build();
    }

    private <Q, R> CompletableFuture<R> at(ConfigResource resource, MethodDescriptor<Q, R> method, Q request) {
        if (resource.hasBrokerLoggerId()) {
            return link.callAt(resource.getBrokerLoggerId(), method, request);
        }
        return resource.hasBrokerId()
                ? link.callAt(resource.getBrokerId(), method, request)
                : link.call(method, request);
    }
}
