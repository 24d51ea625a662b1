package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.ClusterView;
import io.millrace.client.internal.Log;
import io.millrace.v1.TopicLeaders;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps one stream to each broker, for the cursors that it leads. Belongs to the polling thread. */
final class Routes {
    /** While positions come in one by one, streams start anew this often, and not for each. */
    private static final int GATHER_MS = 20;

    private final ClusterLink link;
    private final ConsumerSettings settings;
    private final Cursors cursors;
    private final Doorbell doorbell;
    private final Map<BrokerAddress, FetchStream> streams = new LinkedHashMap<>();
    private @Nullable ClusterView routedBy;
    private long notBeforeNs = System.nanoTime();

    Routes(ClusterLink link, ConsumerSettings settings, Cursors cursors, Doorbell doorbell) {
        this.link = link;
        this.settings = settings;
        this.cursors = cursors;
        this.doorbell = doorbell;
    }

    Collection<FetchStream> streams() {
        return streams.values();
    }

    /** A stream cannot be changed, so one whose cursors have is replaced. */
    @SuppressWarnings("ReferenceEquality") // A view is replaced when it changes, and comparing two is slow.
    void update() {
        ClusterView view = link.view();
        if (System.nanoTime() - notBeforeNs < 0 || (!cursors.takeChange() && view == routedBy)) {
            return;
        }
        routedBy = view;
        Map<BrokerAddress, List<Cursor>> wanted = plan(view);
        for (FetchStream stream : List.copyOf(streams.values())) {
            if (isRight(stream, wanted.getOrDefault(stream.broker, List.of()))) {
                wanted.remove(stream.broker);
            } else {
                close(stream);
            }
        }
        wanted.forEach(this::open);
        cursors.takeChange();
        if (!wanted.isEmpty() && !cursors.areAllPlaced()) {
            holdFor(GATHER_MS);
        }
    }

    void close(FetchStream stream) {
        streams.remove(stream.broker);
        stream.cancel();
        stream.cursors.stream().filter(cursor -> stream.equals(cursor.stream)).forEach(cursors::detach);
    }

    void backOff() {
        holdFor(link.settings().retryBackoffMs());
    }

    private void holdFor(int ms) {
        notBeforeNs = System.nanoTime() + MILLISECONDS.toNanos(ms);
        link.loop().schedule(doorbell::ring, ms, MILLISECONDS);
    }

    /** A paused cursor keeps its place in a stream for as long as nothing piles up, so a short pause costs nothing. */
    private Map<BrokerAddress, List<Cursor>> plan(ClusterView view) {
        var wanted = new HashMap<BrokerAddress, List<Cursor>>();
        for (Cursor cursor : cursors.all()) {
            if (isOfCurrentTopic(cursor, view)
                    && cursor.origin == null
                    && (!cursor.isPaused || cursor.stream != null)) {
                BrokerAddress broker = link.routeTo(cursor.partition);
                if (broker != null) {
                    wanted.computeIfAbsent(broker, absent -> new ArrayList<>()).add(cursor);
                }
            }
        }
        return wanted;
    }

    private boolean isOfCurrentTopic(Cursor cursor, ClusterView view) {
        TopicLeaders topic = view.topic(cursor.partition.topic());
        if (topic == null) {
            return view.isDenied(cursor.partition.topic());
        }
        if (!cursor.isFromGroup && !cursor.topicId.equals(topic.getTopicId())) {
            if (!cursor.topicId.isEmpty() && cursor.origin == null) {
                Log.warn(cursor.partition
                        + " has been deleted and made anew; reading goes on as auto.offset.reset says");
                cursors.moveTo(cursor, settings.reset());
                doorbell.ring();
            }
            cursor.topicId = topic.getTopicId();
        }
        return cursor.topicId.equals(topic.getTopicId());
    }

    private static boolean isRight(FetchStream stream, List<Cursor> wanted) {
        return wanted.size() == stream.cursors.size()
                && wanted.stream().allMatch(cursor -> stream.equals(cursor.stream));
    }

    private void open(BrokerAddress broker, List<Cursor> led) {
        var stream = new FetchStream(link, broker, led, doorbell);
        streams.put(broker, stream);
        stream.start(settings);
    }
}
