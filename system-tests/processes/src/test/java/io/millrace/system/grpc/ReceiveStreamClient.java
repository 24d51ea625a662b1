package io.millrace.system.grpc;

import static io.millrace.system.grpc.ConsumeStreamClient.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Channel;
import io.grpc.stub.BlockingClientCall;
import io.millrace.v1.Disposition;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveRequest.Join;
import io.millrace.v1.ReceiveResponse;
import io.millrace.v1.Settlement;
import io.millrace.v1.StoredRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A Receive stream that is read only when the test asks. */
public final class ReceiveStreamClient {
    /** A record as it has arrived. */
    public record Delivery(String topic, int partition, StoredRecord record, int count) {
        public String value() {
            return record.getValue().toStringUtf8();
        }

        Settlement.Builder as(Disposition disposition) {
            return Settlement.newBuilder()
                    .setTopic(topic)
                    .setPartition(partition)
                    .setOffset(record.getOffset())
                    .setDisposition(disposition);
        }
    }

    /** Those that the test has not taken yet. */
    final Deque<Delivery> arrived = new ArrayDeque<>();

    final List<Integer> responseSizes = new ArrayList<>();
    String memberId;

    private final Deque<ReceiveResponse.Settled> answers = new ArrayDeque<>();
    private final BlockingClientCall<ReceiveRequest, ReceiveResponse> call;

    ReceiveStreamClient(Channel channel) {
        call = QueueServiceGrpc.newBlockingV2Stub(channel)
                .withDeadlineAfter(30, TimeUnit.SECONDS)
                .receive();
    }

    public static Join.Builder joining(String group, String... topics) {
        return Join.newBuilder().setGroupId(group).addAllTopics(List.of(topics));
    }

    public static ReceiveStreamClient receiving(Channel channel, Join.Builder join) {
        var client = new ReceiveStreamClient(channel)
                .send(ReceiveRequest.newBuilder().setJoin(join));
        assertThat(client.next().hasJoined()).isTrue();
        return client;
    }

    ReceiveStreamClient send(ReceiveRequest.Builder request) {
        unchecked(() -> call.write(request.build()));
        return this;
    }

    ReceiveStreamClient send(Settlement.Builder... settlements) {
        var settle = ReceiveRequest.Settle.newBuilder();
        Stream.of(settlements).forEach(settle::addSettlements);
        return send(ReceiveRequest.newBuilder().setSettle(settle));
    }

    /** Null at the end of the stream. */
    ReceiveResponse next() {
        ReceiveResponse response = unchecked(call::read);
        if (response == null) {
            return null;
        }
        if (response.hasJoined()) {
            memberId = response.getJoined().getMemberId();
        } else if (response.hasSettled()) {
            answers.add(response.getSettled());
        } else {
            ReceiveResponse.Records records = response.getRecords();
            responseSizes.add(response.getSerializedSize());
            records.getRecordsList()
                    .forEach(each -> arrived.add(new Delivery(
                            records.getTopic(), records.getPartition(), each.getRecord(), each.getDeliveryCount())));
        }
        return response;
    }

    public List<Delivery> take(int count) {
        while (arrived.size() < count) {
            next();
        }
        return Stream.generate(arrived::remove).limit(count).toList();
    }

    /** The names of the refusals in the next answer. */
    List<String> answer() {
        while (answers.isEmpty()) {
            next();
        }
        return answers.remove().getRefusedList().stream()
                .map(each -> each.getRefusal().getName())
                .toList();
    }

    List<String> trySettle(Disposition disposition, List<Delivery> records) {
        return send(records.stream().map(each -> each.as(disposition)).toArray(Settlement.Builder[]::new))
                .answer();
    }

    public void settle(Disposition disposition, List<Delivery> records) {
        assertThat(trySettle(disposition, records)).isEmpty();
    }

    /** Reads to the end of the stream. */
    public void leave() {
        call.halfClose();
        awaitEnd();
    }

    public void awaitEnd() {
        ReceiveResponse response;
        do {
            response = next();
        } while (response != null);
    }

    void cancel() {
        call.cancel("the test has gone", null);
    }
}
