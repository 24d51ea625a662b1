package io.millrace.metadata.ratis;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.millrace.common.Address;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery.Wish;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Asks all voters for their releases, in parallel, so that silent ones cost one time-out. Thread-safe. */
final class VoterReleases {
    private final int nodeId;
    private final VoterQueryClient queryClient;
    private final RaftGroupView group;
    private final ExecutorService threads = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("millrace-voter-query-%d")
            .setDaemon(true)
            .build());
    private CompletableFuture<Map<Integer, NodeRelease>> inProgress = CompletableFuture.completedFuture(Map.of());

    VoterReleases(int nodeId, VoterQueryClient queryClient, RaftGroupView group) {
        this.nodeId = nodeId;
        this.queryClient = queryClient;
        this.group = group;
    }

    /** Callers share a query that is in progress, which bounds the threads to one for each voter. Never fails. */
    synchronized CompletableFuture<Map<Integer, NodeRelease>> query() {
        if (inProgress.isDone() && !threads.isShutdown()) {
            var releases = new ConcurrentHashMap<>(Map.of(nodeId, NodeRelease.CURRENT));
            CompletableFuture<?>[] queries = group.voters().entrySet().stream()
                    .filter(voter -> voter.getKey() != nodeId)
                    .map(voter ->
                            CompletableFuture.runAsync(() -> ask(voter.getKey(), voter.getValue(), releases), threads))
                    .toArray(CompletableFuture<?>[]::new);
            inProgress = CompletableFuture.allOf(queries).handle((done, failure) -> Map.copyOf(releases));
        }
        return inProgress;
    }

    synchronized void close() {
        threads.shutdownNow();
    }

    private void ask(int voterId, Address address, Map<Integer, NodeRelease> releases) {
        VoterIntroduction answer = queryClient.ask(address, Wish.NOTHING);
        if (answer != null && queryClient.isFrom(voterId, answer)) {
            releases.put(voterId, NodeRelease.of(answer.getAnnouncement()));
        }
    }
}
