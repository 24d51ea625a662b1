package io.millrace.core.query;

import com.google.common.collect.Iterators;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Places;
import io.millrace.core.survey.proto.RecordTime;
import io.millrace.core.survey.proto.Span;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Looks at many of the logs that this broker leads, a few at a time, so that clients are served in between. */
final class LocalLogQueries {
    private static final int SPANS_PER_TURN = 512;

    /** Each takes a thread of the I/O pool. */
    private static final int SEARCHES_PER_TURN = 4;

    /** Less than the calling broker's time-out. The next query asks again for what is left over. */
    private static final long MAX_LOOK_NS = TimeUnit.MILLISECONDS.toNanos(1500);

    private final MetadataCache metadata;
    private final OffsetLookup offsets;
    private final Executor worker;

    private interface Look<T> {
        CompletableFuture<Outcome<T>> at(Topic topic, Place place);
    }

    LocalLogQueries(MetadataCache metadata, OffsetLookup offsets, Executor worker) {
        this.metadata = metadata;
        this.offsets = offsets;
        this.worker = worker;
    }

    CompletableFuture<List<Span>> spans(Places partitions) {
        return inTurns(
                partitions,
                SPANS_PER_TURN,
                (topic, place) -> offsets.extent(topic, place.getPartition())
                        .thenApply(found -> found.map(extent -> Span.newBuilder()
                                .setTopic(topic.name())
                                .setPartition(place.getPartition())
                                .setStart(extent.start())
                                .setEnd(extent.end())
                                .setSizeBytes(extent.sizeBytes())
                                .build())));
    }

    /** The time is -1 where no record follows. */
    CompletableFuture<List<RecordTime>> times(Places places) {
        return inTurns(
                places,
                SEARCHES_PER_TURN,
                (topic, place) -> offsets.nextRecord(topic, place.getPartition(), place.getOffset())
                        .thenApply(found -> found.map(record -> RecordTime.newBuilder()
                                .setPlace(place)
                                .setTimeMs(record.timestamp())
                                .build())));
    }

    private <T> CompletableFuture<List<T>> inTurns(Places places, int perTurn, Look<T> look) {
        long startNs = System.nanoTime();
        Iterator<List<Place>> turns = Iterators.partition(places.getPlacesList().iterator(), perTurn);
        var found = new ArrayList<T>();
        var result = new CompletableFuture<List<T>>();
        worker.execute(new Runnable() {
            @Override
            public void run() {
                if (!turns.hasNext() || System.nanoTime() - startNs > MAX_LOOK_NS) {
                    result.complete(found);
                } else {
                    lookAtAll(turns.next(), look)
                            .thenAccept(found::addAll)
                            .whenCompleteAsync((done, failure) -> run(), worker);
                }
            }
        });
        return result;
    }

    private <T> CompletableFuture<List<T>> lookAtAll(List<Place> places, Look<T> look) {
        ClusterImage image = metadata.image();
        return Futures.values(places.stream()
                .flatMap(place ->
                        Stream.ofNullable(image.topic(place.getTopic())).map(topic -> look.at(topic, place)))
                .toList());
    }
}
