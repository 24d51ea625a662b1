package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.require;

import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.StreamFetcher;
import io.millrace.core.routing.StreamFetcher.PartitionUpdate;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.security.TopicAction;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Serves one FetchBatches call. */
final class BatchFetchSession {
    private static final int MAX_PARTITIONS = 100_000;

    private final CallContext call;
    private final ResponseStream<FetchBatchesResponse> responses;
    private final StreamFetcher fetcher;

    BatchFetchSession(
            CallContext call,
            ResponseStream<FetchBatchesResponse> responses,
            LeaderRouter leaders,
            PartitionLeader.ReadLimits limits) {
        this.call = call;
        this.responses = responses;
        this.fetcher = new StreamFetcher(call, leaders, limits, responses::isReady, this::send);
    }

    void read(List<PartitionOffset> wanted, TopicResolver topics) {
        require(
                !wanted.isEmpty() && wanted.size() <= MAX_PARTITIONS,
                "Name from 1 to " + MAX_PARTITIONS + " partitions");
        long distinct = wanted.stream()
                .map(start -> Map.entry(start.getTopic(), start.getPartition()))
                .distinct()
                .count();
        require(distinct == wanted.size(), "A partition is named twice");
        List<PartitionOffset> starts = refuseUnreadable(wanted);
        if (starts.isEmpty()) {
            call.complete();
            return;
        }
        responses.onReady(fetcher::poll);
        var found = starts.stream()
                .map(start -> topics.findUnchecked(call, start.getTopic(), start.getPartition()))
                .toList();
        call.follow(Futures.all(found), partitions -> {
            for (int i = 0; i < starts.size(); i++) {
                PartitionOffset start = starts.get(i);
                fetcher.add(
                        start.getTopic(),
                        partitions.get(i),
                        start.getOffset(),
                        start.hasLastLeaderEpoch() ? start.getLastLeaderEpoch() : PartitionLeader.ANY_EPOCH);
            }
            fetcher.poll();
        });
    }

    /** Returns the others, which one forbidden topic should not hold up. */
    private List<PartitionOffset> refuseUnreadable(List<PartitionOffset> wanted) {
        var readable = new ArrayList<PartitionOffset>();
        var refusals = FetchBatchesResponse.newBuilder();
        for (PartitionOffset start : wanted) {
            Outcome<Done> allowed = call.permissions().onTopic(TopicAction.FETCH, start.getTopic());
            if (allowed.isOk()) {
                readable.add(start);
            } else {
                refusals.addPartitionsBuilder()
                        .setTopic(start.getTopic())
                        .setPartition(start.getPartition())
                        .setRefusal(RefusalMessages.of(allowed));
            }
        }
        if (refusals.getPartitionsCount() > 0) {
            responses.send(refusals.build());
        }
        return readable;
    }

    private void send(List<PartitionUpdate> update) {
        var response = FetchBatchesResponse.newBuilder();
        update.forEach(each -> response.addPartitions(batchesOf(each)));
        responses.send(response.build());
        if (fetcher.isEmpty()) {
            call.complete();
        }
    }

    private static PartitionBatches.Builder batchesOf(PartitionUpdate update) {
        var batches = PartitionBatches.newBuilder()
                .setTopic(update.topic())
                .setPartition(update.partition().index());
        if (update.isTruncation()) {
            batches.setTruncatedTo(update.nextOffset());
        }
        if (!update.read().isOk()) {
            return batches.setRefusal(RefusalMessages.of(update.read()));
        }
        BatchRead read = update.read().value();
        read.aborted()
                .forEach(each -> batches.addAbortedBuilder()
                        .setProducerId(each.producerId())
                        .setFirstOffset(each.firstOffset()));
        return batches.setBatches(read.batches())
                .setNextOffset(update.nextOffset())
                .setHighWatermark(read.highWatermark())
                .setLogStartOffset(read.logStartOffset())
                .setLastStableOffset(read.lastStableOffset());
    }
}
