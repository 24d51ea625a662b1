package io.millrace.grpc;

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
    private final int maxBytes;
    private final Feed feed;
    private final Consumer<PartitionId> onOutOfRange;
    private final Deque<News> unsent = new ArrayDeque<>();

    RecordDelivery(ConsumeContext context, Leader.Reading reading, Consumer<PartitionId> onOutOfRange) {
        this.replies = context.replies();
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
        while (!unsent.isEmpty() && replies.hasRoom()) {
            News news = unsent.removeFirst();
            switch (news.read().error()) {
                case NONE -> sendSome(news);
                case OFFSET_OUT_OF_RANGE -> reset(news);
                case UNKNOWN_TOPIC_OR_PARTITION -> {} // The group revokes the partitions of a deleted topic.
                default ->
                    throw Statuses.status(news.read().error(), news.read().message());
            }
        }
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

    private void sendSome(News news) {
        FetchResponse plain =
                new PlainFetch(news.offset(), 0, maxBytes).decode(news.read().value());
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
