package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.TopicLeaders;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Adds topics to a client's metadata, for a caller that blocks. Thread-safe. */
public final class TopicLookup {
    private static final int RECHECK_MS = 100;

    private final ClusterClient link;

    public TopicLookup(ClusterClient link) {
        this.link = link;
    }

    /** Asks the cluster, which fails with UNKNOWN_TOPIC_OR_PARTITION if the topic is missing and not created. */
    public static CompletableFuture<Integer> partitionCount(
            ClusterClient link, String topic, boolean mayCreate, long timeoutMs) {
        var request = DescribeTopicsRequest.newBuilder()
                .addNames(topic)
                .setAutoCreate(mayCreate)
                .build();
        return link.call(AdminServiceGrpc.getDescribeTopicsMethod(), request, timeoutMs)
                .thenApply(reply -> reply.getTopics(0).getPartitionsCount());
    }

    /** Returns once the metadata has the topic with this partition. The topic is created if the cluster allows. */
    public TopicLeaders find(String topic, int partition, long timeoutMs) {
        TopicLeaders known = link.metadata().topic(topic);
        if (known != null && partition < known.getLeaderIdsCount()) {
            return known;
        }
        Deadline deadline = Deadline.after(timeoutMs, MILLISECONDS);
        int count = ClientFutures.await(partitionCount(link, topic, true, timeoutMs));
        if (partition >= count) {
            throw new MillraceException(
                    "UNKNOWN_TOPIC_OR_PARTITION",
                    "Topic '" + topic + "' has no partition " + partition + "; its last is " + (count - 1));
        }
        try {
            return awaitMetadata(topic, partition, deadline);
        } catch (InterruptedException e) {
            throw ClientFutures.interrupted(e);
        }
    }

    public synchronized void onMetadata() {
        notifyAll();
    }

    private synchronized TopicLeaders awaitMetadata(String topic, int partition, Deadline deadline)
            throws InterruptedException {
        while (!deadline.isExpired() && !link.isClosed()) {
            TopicLeaders known = link.metadata().topic(topic);
            if (known != null && partition < known.getLeaderIdsCount()) {
                return known;
            }
            link.watch(List.of(topic));
            wait(RECHECK_MS);
        }
        throw new MillraceException(
                link.isClosed() ? MillraceException.ABANDONED : MillraceException.TIMED_OUT,
                "The leaders of topic '" + topic + "' were not learnt in time");
    }
}
