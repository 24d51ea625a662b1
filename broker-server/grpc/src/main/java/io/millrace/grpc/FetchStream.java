package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.metadata.access.Operation.READ;

import io.grpc.stub.ServerCallStreamObserver;
import io.millrace.core.coordinator.Done;
import io.millrace.grpc.Feed.News;
import io.millrace.grpc.Leader.Read;
import io.millrace.metadata.Outcome;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Serves one FetchBatches call. */
final class FetchStream {
    private static final int MAX_PARTITIONS = 100_000;

    private final Call call;
    private final ServerCallStreamObserver<FetchBatchesResponse> replies;
    private final Feed feed;

    private FetchStream(
            Call call,
            ServerCallStreamObserver<FetchBatchesResponse> replies,
            Leaders leaders,
            Leader.Reading reading) {
        this.call = call;
        this.replies = replies;
        this.feed = new Feed(call, leaders, reading, replies::isReady, this::send);
    }

    static void start(
            Call call,
            ServerCallStreamObserver<FetchBatchesResponse> replies,
            FetchBatchesRequest request,
            TopicFinder topics,
            Leaders leaders) {
        try {
            new FetchStream(call, replies, leaders, Requests.reading(request.getMaxBytes(), request.getIsolation()))
                    .read(request.getPartitionsList(), topics);
        } catch (RuntimeException e) {
            call.fail(e);
        }
    }

    private void read(List<PartitionOffset> wanted, TopicFinder topics) {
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
        replies.setOnReadyHandler(feed::poll);
        var found = starts.stream()
                .map(start -> topics.findUnchecked(call, start.getTopic(), start.getPartition()))
                .toList();
        call.follow(Call.all(found), partitions -> {
            for (int i = 0; i < starts.size(); i++) {
                PartitionOffset start = starts.get(i);
                feed.add(
                        start.getTopic(),
                        partitions.get(i),
                        start.getOffset(),
                        start.hasLastLeaderEpoch() ? start.getLastLeaderEpoch() : Leader.ANY_EPOCH);
            }
            feed.poll();
        });
    }

    /** Returns the others, which one forbidden topic should not hold up. */
    private List<PartitionOffset> refuseUnreadable(List<PartitionOffset> wanted) {
        var readable = new ArrayList<PartitionOffset>();
        var refusals = FetchBatchesResponse.newBuilder();
        for (PartitionOffset start : wanted) {
            Outcome<Done> allowed = call.rights().onTopic(READ, start.getTopic());
            if (allowed.isOk()) {
                readable.add(start);
            } else {
                refusals.addPartitionsBuilder()
                        .setTopic(start.getTopic())
                        .setPartition(start.getPartition())
                        .setRefusal(Statuses.inStream(allowed));
            }
        }
        if (refusals.getPartitionsCount() > 0) {
            replies.onNext(refusals.build());
        }
        return readable;
    }

    private void send(List<News> news) {
        var reply = FetchBatchesResponse.newBuilder();
        news.forEach(each -> reply.addPartitions(batchesOf(each)));
        replies.onNext(reply.build());
        if (feed.isEmpty()) {
            call.complete();
        }
    }

    private static PartitionBatches.Builder batchesOf(News news) {
        var batches = PartitionBatches.newBuilder()
                .setTopic(news.topic())
                .setPartition(news.partition().index());
        if (news.isTruncation()) {
            batches.setTruncatedTo(news.nextOffset());
        }
        if (!news.read().isOk()) {
            return batches.setRefusal(Statuses.inStream(news.read()));
        }
        Read read = news.read().value();
        read.aborted()
                .forEach(each -> batches.addAbortedBuilder()
                        .setProducerId(each.producerId())
                        .setFirstOffset(each.firstOffset()));
        return batches.setBatches(read.batches())
                .setNextOffset(news.nextOffset())
                .setHighWatermark(read.highWatermark())
                .setLogStartOffset(read.logStartOffset())
                .setLastStableOffset(read.lastStableOffset());
    }
}
