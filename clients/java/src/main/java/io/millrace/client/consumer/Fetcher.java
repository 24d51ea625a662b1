package io.millrace.client.consumer;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.Failure;
import io.millrace.client.internal.Log;
import io.millrace.v1.PartitionBatches;
import java.util.List;

/** Hands what the streams have brought to the cursors. Belongs to the polling thread. */
final class Fetcher {
    private final ConsumerSettings settings;
    private final Cursors cursors;
    private final Routes routes;

    Fetcher(ConsumerSettings settings, Cursors cursors, Routes routes) {
        this.settings = settings;
        this.cursors = cursors;
        this.routes = routes;
    }

    /** Takes more only once all that can be read has been, which is what bounds a consumer's memory. */
    void receive() {
        if (cursors.firstReadable() == null) {
            List.copyOf(routes.streams()).forEach(this::takeFrom);
        }
    }

    void route() {
        routes.update();
    }

    /** Whether something has come for which the doorbell will not ring again. */
    boolean hasWork() {
        return routes.streams().stream().anyMatch(stream -> stream.end() != null || isWanted(stream));
    }

    private static boolean isWanted(FetchStream stream) {
        return stream.hasResponse() && stream.cursors.stream().anyMatch(cursor -> !cursor.isPaused);
    }

    private void takeFrom(FetchStream stream) {
        Failure end = stream.end();
        if (end != null) {
            routes.close(stream);
            routes.backOff();
            if (!end.mayPass() && !end.errorName().equals("UNKNOWN_TOPIC_OR_PARTITION")) {
                throw end.toException(false);
            }
        } else if (isWanted(stream)) {
            for (PartitionBatches news : stream.take().getPartitionsList()) {
                Cursor cursor = cursors.find(new TopicPartition(news.getTopic(), news.getPartition()));
                if (cursor != null && stream.equals(cursor.stream)) {
                    deliver(cursor, news);
                }
            }
        }
    }

    private void deliver(Cursor cursor, PartitionBatches news) {
        if (cursor.isPaused && (cursor.chunk != null || news.hasRefusal())) {
            cursors.detach(cursor); // It asks again when it is resumed.
        } else if (news.hasRefusal()) {
            cursors.detach(cursor);
            onRefusal(cursor, news);
        } else {
            cursors.give(cursor, new Chunk(news, settings.checksCrcs()));
        }
    }

    private void onRefusal(Cursor cursor, PartitionBatches news) {
        Failure failure = Failure.of(news.getRefusal(), false);
        String name = cursor.partition.toString();
        String message = failure.message().contains(name) ? failure.message() : name + ": " + failure.message();
        if (failure.errorName().equals("OFFSET_OUT_OF_RANGE")
                && !settings.reset().equals(Origin.Fixed.NOWHERE)) {
            if (news.hasTruncatedTo()) {
                Log.warn(message + " Reading goes on from offset " + news.getTruncatedTo());
                cursors.moveTo(cursor, new OffsetAndMetadata(news.getTruncatedTo()));
            } else {
                Log.warn(message + " Reading goes on as auto.offset.reset says");
                cursors.moveTo(cursor, settings.reset());
            }
            return;
        }
        routes.backOff();
        if (news.hasTruncatedTo()) {
            cursors.fail(cursor, new LogTruncationException(cursor.partition, news.getTruncatedTo(), message));
        } else if (!failure.mayPass()) {
            cursors.fail(cursor, new MillraceException(failure.errorName(), message));
        }
    }
}
