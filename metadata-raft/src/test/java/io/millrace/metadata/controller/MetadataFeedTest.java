package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.runtime.Pipe;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The log starts with version 1 in history 7. Each change adds one to the version. */
class MetadataFeedTest {
    private static final long HISTORY = 7;

    private final Deque<Runnable> encodings = new ArrayDeque<>();
    private final List<Broker> brokers = new ArrayList<>();
    private MetadataFeeds feeds;
    private ClusterImage image = ClusterImage.EMPTY;

    @Test
    void afterAFailoverABrokerGetsOnlyTheChangesThatItMissedAsTheLogStoresThem() {
        start(FeedLimits.DEFAULT);
        commit(2);
        ByteString elected = commit(new ControllerElected(2, 2, 8));
        Broker behind = new Broker(2, HISTORY);
        assertThat(behind.received()).containsExactly("change to 2", "change to 3");
        assertThat(behind.messages.get(1).getChange()).isSameAs(elected);
        assertThat(new Broker(4, 8).received()).isEmpty();
        assertThat(encodings).isEmpty();
    }

    @Test
    void theSameVersionOfAnotherOrAnUnknownHistoryGetsASnapshot() {
        start(FeedLimits.DEFAULT);
        commit(1);
        commit(new ControllerElected(2, 2, ClusterImage.UNKNOWN_HISTORY));
        List<Broker> strangers =
                List.of(new Broker(2, 99), new Broker(3, HISTORY), new Broker(3, ClusterImage.UNKNOWN_HISTORY));
        assertThat(strangers).noneMatch(broker -> broker.feed.isCurrent());
        encodings.remove().run();
        assertThat(strangers).allSatisfy(broker -> assertThat(broker.received()).containsExactly("snapshot 3"));
    }

    @Test
    void aHundredBrokersShareOneSnapshotAndChangesAndResponsesFollowIt() {
        start(FeedLimits.DEFAULT);
        IntStream.range(0, 100).forEach(i -> new Broker(0, 0));
        commit(1);
        brokers.forEach(broker -> broker.feed.reply(CallReply.getDefaultInstance()));
        encodings.remove().run();
        assertThat(brokers)
                .allSatisfy(
                        broker -> assertThat(broker.received()).containsExactly("snapshot 1", "change to 1", "reply"));
        assertThat(new Broker(0, 0).received()).containsExactly("snapshot 1", "change to 1");
        assertThat(encodings).isEmpty();
    }

    @Test
    void aSnapshotIsNotSharedWithABrokerThatIsPastIt() {
        start(FeedLimits.DEFAULT);
        new Broker(0, 0);
        commit(2);
        var past = new Broker(2, ClusterImage.UNKNOWN_HISTORY);
        encodings.remove().run();
        assertThat(past.received()).isEmpty();
        encodings.remove().run();
        assertThat(past.received()).containsExactly("snapshot 3");
    }

    @Test
    void brokersTakeTurnsForSnapshotsAndAClosedStreamGivesUpItsTurn() {
        start(new FeedLimits(10, 1000, 1000, 1));
        IntStream.range(0, 4).forEach(i -> new Broker(0, 0));
        encodings.remove().run();
        brokers.get(0).feed.onConfirmed(0);
        assertThat(brokers).map(broker -> broker.messages.size()).containsExactly(1, 0, 0, 0);
        brokers.get(0).feed.onConfirmed(1);
        assertThat(brokers).map(broker -> broker.messages.size()).containsExactly(1, 1, 0, 0);
        brokers.get(2).feed.close();
        brokers.get(1).feed.close();
        assertThat(brokers).map(broker -> broker.messages.size()).containsExactly(1, 1, 0, 1);
    }

    @Test
    void aSlowBrokerIsSentOneWindowAndThenASnapshotIfItsChangesAreGone() {
        start(new FeedLimits(3, 1000, 1, 1000));
        var slow = new Broker(1, HISTORY);
        commit(2);
        slow.feed.reply(CallReply.getDefaultInstance());
        assertThat(slow.received()).containsExactly("change to 1");
        slow.feed.onConfirmed(2);
        commit(4);
        assertThat(encodings).isEmpty();
        slow.feed.onConfirmed(3);
        encodings.remove().run();
        assertThat(slow.received()).containsExactly("change to 1", "change to 2", "reply", "snapshot 7");
    }

    @Test
    void changesAreDroppedForTheirBytesAndWhenTheLogLoadsASnapshot() {
        start(new FeedLimits(10, 1, 1000, 1000));
        commit(2);
        assertThat(new Broker(2, HISTORY).received()).containsExactly("change to 2");
        assertThat(new Broker(1, HISTORY).received()).isEmpty();
        feeds.onSnapshot(image);
        assertThat(new Broker(2, HISTORY).received()).isEmpty();
    }

    private void start(FeedLimits limits) {
        feeds = new MetadataFeeds(limits, new DecisionFixture.StoppedClock(), encodings::add, () -> HISTORY);
        commit(new ControllerElected(1, 1, HISTORY));
    }

    private void commit(int changes) {
        IntStream.range(0, changes).forEach(i -> commit(new ProducerIdsReserved(image.version())));
    }

    private ByteString commit(MetadataRecord record) {
        var change = new MetadataChange(image.version(), List.of(record));
        ByteString encoded = MetadataCodec.encode(change);
        image = image.apply(change);
        feeds.onChange(image, encoded);
        brokers.forEach(broker -> broker.feed.advance());
        return encoded;
    }

    private final class Broker implements Pipe<ControllerMessage> {
        final List<ControllerMessage> messages = new ArrayList<>();
        final MetadataFeed feed = feeds.newFeed(this);

        Broker(long version, long historyId) {
            brokers.add(this);
            feed.start(version, historyId);
        }

        List<String> received() {
            return messages.stream()
                    .map(message -> switch (message.getKindCase()) {
                        case SNAPSHOT ->
                            "snapshot "
                                    + MetadataCodec.decodeSnapshot(message.getSnapshot())
                                            .version();
                        case CHANGE ->
                            "change to "
                                    + MetadataCodec.decode(message.getChange()).baseVersion();
                        default -> message.getKindCase().name().toLowerCase(Locale.ROOT);
                    })
                    .toList();
        }

        @Override
        public void send(ControllerMessage message) {
            messages.add(message);
        }

        @Override
        public void close() {
            throw new AssertionError("A feed leaves closing to its session");
        }
    }
}
