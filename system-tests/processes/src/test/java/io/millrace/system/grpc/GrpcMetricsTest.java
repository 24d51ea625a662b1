package io.millrace.system.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ClientIdHeader;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse.EventCase;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.NewBatch;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every call goes to broker 1, which forwards it to the leader, broker 2. */
class GrpcMetricsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = GrpcStubs.clusterWithShortIntervals();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @Test
    void aForwardedBatchCountsOnceForItsTopicAndOnceForItsClient() throws Exception {
        String topic = stubs.topicLedBy(2);
        var clientId = MetadataUtils.newAttachHeadersInterceptor(ClientIdHeader.of("far"));
        // Large enough that broker 1 must ask the leader twice: for the size, and for the records.
        String large = "x".repeat(900_000);

        stubs.records(1)
                .withInterceptors(clientId)
                .produce(GrpcStubs.produce(topic, "a", large).build());
        var writes = stubs.streams(1).withInterceptors(clientId).produceBatches();
        writes.write(GrpcBatches.request(GrpcBatches.of(topic, 0, "c"), GrpcBatches.of(topic, 7, "refused")));
        writes.read();
        FetchResponse fetched = stubs.records(1)
                .withInterceptors(clientId)
                .fetch(GrpcStubs.fetch(topic, 0).build());
        var reads = stubs.streams(1).withInterceptors(clientId).fetchBatches(GrpcBatches.from(topic, 0));
        int bytes = reads.read().getPartitions(0).getBatches().size();

        assertThat(fetched.getRecordsCount()).isEqualTo(3);
        Map.of("produced_records", 3, "produced_bytes", bytes, "fetched_records", 6, "fetched_bytes", 2 * bytes)
                .forEach((name, count) -> {
                    assertThat(onEachBroker("topic_" + name + "_total{topic=\"" + topic + "\"}"))
                            .as(name)
                            .containsExactly(0, count, 0);
                    assertThat(onEachBroker(
                                    "client_" + name + "_total{client_id=\"far\",principal=\"User:ANONYMOUS\"}"))
                            .as(name)
                            .containsExactly(count, 0, 0);
                });
    }

    @Test
    void errorsCountWhetherTheyEndACallOrComeInsideAStream() throws Exception {
        String topic = stubs.topicLedBy(2);
        NewBatch tooLarge = GrpcBatches.of(topic, 0, "x".repeat(2_000_000));

        GrpcStubs.assertRefused(
                Status.Code.OUT_OF_RANGE,
                "OFFSET_OUT_OF_RANGE",
                () -> stubs.records(1).fetch(GrpcStubs.fetch(topic, 9).build()));
        var writes = stubs.streams(1).produceBatches();
        writes.write(GrpcBatches.request(tooLarge, GrpcBatches.of(topic, 0, "good"), tooLarge));
        writes.read();
        stubs.streams(1).fetchBatches(GrpcBatches.from(topic, 9)).read();
        ConsumeStreamClient member = ConsumeStreamClient.joined(stubs, 1, ConsumeStreamClient.join("g", topic))
                .untilItReads(1);
        member.send(ConsumeRequest.newBuilder()
                .setCommit(ConsumeRequest.Commit.newBuilder().addOffsets(GrpcStubs.offset(topic, 5, 0))));
        String commitError =
                member.until(EventCase.COMMITTED).getCommitted().getRefusal().getName();

        assertThat(errors("Fetch", "OFFSET_OUT_OF_RANGE")).containsExactly(1, 0, 0);
        assertThat(errors("ProduceBatches", "MESSAGE_TOO_LARGE")).containsExactly(2, 0, 0);
        assertThat(errors("FetchBatches", "OFFSET_OUT_OF_RANGE")).containsExactly(1, 0, 0);
        assertThat(errors("Consume", commitError)).containsExactly(1, 0, 0);
    }

    private static List<Integer> errors(String api, String error) {
        return onEachBroker("request_errors_total{api=\"" + api + "\",error=\"" + error + "\",protocol=\"grpc\"}");
    }

    private static List<Integer> onEachBroker(String series) {
        return Stream.of(1, 2, 3)
                .map(id -> (int) new NodeHttpClient(CLUSTER.address(id)).sumOf(series))
                .toList();
    }
}
