package io.millrace.client.admin;

import static io.millrace.client.internal.Futures.offLoop;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteRecordsResponse;
import java.util.concurrent.CompletableFuture;

/** Looks into partitions, and deletes their oldest records. */
public final class Partitions {
    private final ClusterLink link;

    Partitions(ClusterLink link) {
        this.link = link;
    }

    /** Deletes the records before an offset, where -1 stands for the end. Gives the first offset that is left. */
    public CompletableFuture<Long> deleteRecords(TopicPartition partition, long beforeOffset) {
        var request = DeleteRecordsRequest.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setBeforeOffset(beforeOffset)
                .build();
        // Sent again, "up to the end" would also take what was written in between.
        var method = AdminServiceGrpc.getDeleteRecordsMethod();
        return offLoop((beforeOffset < 0 ? link.callAtMostOnce(method, request) : link.call(method, request))
                .thenApply(DeleteRecordsResponse::getLogStartOffset));
    }
}
