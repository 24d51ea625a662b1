package io.millrace.grpc;

import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.Feed.News;
import io.millrace.metadata.image.PartitionId;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** Sends a member its partitions' records. Batches stay compressed until the client has room for another response. */
final class RecordDelivery {
    private final ConsumeReplies replies;
    private final Call call;
    private final int maxBytes;
    private final Feed feed;
    private final Consumer<PartitionId> onOutOfRange;
    private final Deque<News> unsent = new ArrayDeque<>();
    private final ClientMemory.Charge unsentBatches;
    private boolean isDecoding;

    RecordDelivery(ConsumeContext context, Leader.Reading reading, Consumer<PartitionId> onOutOfRange) {
        this.replies = context.replies();
        this.call = context.call();
        this.unsentBatches = call.newCharge();
        this.maxBytes = reading.maxBytes();
        this.onOutOfRange = onOutOfRange;
        this.feed = new Feed(
                context.call(), context.leaders(), reading, () -> unsent.isEmpty() && replies.hasRoom(), this::onNews);
    }

    void start(Holding holding, long offset) {
        feed.add(holding.name.topic(), holding.id, offset, Leader.ANY_EPOCH);
    }

    void stop(Holding holding) {
        feed.remove(holding.id);
        unsent.removeIf(news -> news.partition().equals(holding.id));
    }

    /** Call it after starting or stopping partitions, and whenever the client has room again. */
    void proceed() {
        sendWhileRoom();
        feed.poll();
    }

    private void onNews(List<News> news) {
        unsent.addAll(news);
        sendWhileRoom();
    }

    private void sendWhileRoom() {
        while (!isDecoding && !unsent.isEmpty() && replies.hasRoom()) {
            News news = unsent.getFirst();
            if (news.read().isOk()) {
                decode(news);
                break;
            }
            unsent.removeFirst();
            switch (news.read().error()) {
                case OFFSET_OUT_OF_RANGE -> reset(news);
                case UNKNOWN_TOPIC_OR_PARTITION -> {} // The group revokes the partitions of a deleted topic.
                default ->
                    throw Statuses.status(news.read().error(), news.read().message());
            }
        }
        unsentBatches.set(ClientMemory.HEAP_WEIGHT
                * unsent.stream()
                        .mapToLong(news ->
                                news.read().map(read -> read.batches().size()).orElse(0))
                        .sum());
    }

    private void decode(News news) {
        isDecoding = true;
        ClientMemory.Charge records = call.newWorkCharge();
        // It holds batches already, so it must not wait behind readers that have yet to begin.
        records.set(1);
        call.follow(PlainFetch.decode(call, records, news.read().value(), news.offset(), 0, maxBytes), plain -> {
            isDecoding = false;
            records.handOver();
            // Its partition may have been stopped meanwhile.
            if (isFirst(news)) {
                send(unsent.removeFirst(), plain);
            }
            call.release(records);
            proceed();
        });
    }

    @SuppressWarnings("ReferenceEquality") // Comparing two would compare their batches.
    private boolean isFirst(News news) {
        return unsent.peekFirst() == news;
    }

    private void reset(News news) {
        if (!news.isTruncation()) {
            onOutOfRange.accept(news.partition());
            return;
        }
        replies.send(ConsumeResponse.newBuilder()
                .setReset(PartitionOffset.newBuilder()
                        .setTopic(news.topic())
                        .setPartition(news.partition().index())
                        .setOffset(news.nextOffset())));
        feed.add(news.topic(), news.partition(), news.nextOffset(), Leader.ANY_EPOCH);
    }

    private void send(News news, FetchResponse plain) {
        if (plain.getNextOffset() < news.nextOffset()) {
            unsent.addFirst(
                    new News(news.topic(), news.partition(), plain.getNextOffset(), news.nextOffset(), news.read()));
        }
        replies.send(ConsumeResponse.newBuilder()
                .setRecords(ConsumeResponse.Records.newBuilder()
                        .setTopic(news.topic())
                        .setPartition(news.partition().index())
                        .addAllRecords(plain.getRecordsList())
                        .setNextOffset(plain.getNextOffset())
                        .setHighWatermark(plain.getHighWatermark())));
    }
}
