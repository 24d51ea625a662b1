package io.millrace.system.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.stub.BlockingClientCall;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.MetadataServiceGrpc;
import io.millrace.v1.TopicLeaders;
import io.millrace.v1.WatchRequest;
import io.millrace.v1.WatchResponse;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class WatchTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private BlockingClientCall<WatchRequest, WatchResponse> watch;

    @BeforeEach
    void open() {
        watch = MetadataServiceGrpc.newBlockingV2Stub(stubs.channel(1))
                .withDeadlineAfter(60, SECONDS)
                .watch();
    }

    @Test
    void aChangeOfLeaderIsPushed() throws Exception {
        String topic = stubs.topicLedBy(2, 3);
        watch.write(WatchRequest.newBuilder().addAddTopics(topic).build());
        WatchResponse first = watch.read();
        assertThat(first.getCluster().getBrokersCount()).isEqualTo(3);
        assertThat(first.getTopics(0).getLeaderIdsList()).containsExactly(2, 3);

        CLUSTER.stop(2);
        try {
            assertThat(nextTopic().getLeaderIdsList()).containsExactly(3, 3);
        } finally {
            CLUSTER.start();
        }
    }

    @Test
    void aMissingTopicIsWatchedUntilItIsCreatedAndAnIdleStreamGetsHeartbeats() throws Exception {
        watch.write(WatchRequest.newBuilder().addAddTopics("later").build());
        assertThat(nextTopic())
                .isEqualTo(TopicLeaders.newBuilder().setName("later").build());
        assertThat(watch.read().getTopicsList()).isEmpty();

        stubs.admin(1)
                .createTopic(CreateTopicRequest.newBuilder()
                        .setName("later")
                        .putConfigs("max.message.bytes", "999")
                        .build());
        assertThat(nextTopic().getMaxMessageBytes()).isEqualTo(999);
    }

    @Test
    void tooManyTopicsEndTheStream() throws Exception {
        watch.write(WatchRequest.newBuilder()
                .addAllAddTopics(IntStream.rangeClosed(0, 100_000)
                        .mapToObj(Integer::toString)
                        .toList())
                .build());

        assertThatThrownBy(watch::read).hasMessageContainingAll("INVALID_ARGUMENT", "at most 100000 topics");
    }

    private TopicLeaders nextTopic() throws Exception {
        WatchResponse news = watch.read();
        return news.getTopicsCount() > 0 ? news.getTopics(0) : nextTopic();
    }
}
