package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.createRequest;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.metadataRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.offsetsRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.RequestUtils;

/** A socket that sends exactly what a test says, in any version, with the message classes of kafka-clients. */
public final class RawKafkaConnection implements AutoCloseable {
    private record Sent(ApiKeys api, short version, int correlationId) {}

    private static final int TIMEOUT_MS = 30_000;

    private final Socket socket;
    private final DataInputStream in;
    private final Queue<Sent> unanswered = new ArrayDeque<>();
    private String clientId = "test";
    private int nextCorrelationId;

    public RawKafkaConnection(Address broker) throws IOException {
        this(new Socket(broker.host(), broker.port()));
    }

    public RawKafkaConnection(Socket connected) throws IOException {
        socket = connected;
        socket.setSoTimeout(TIMEOUT_MS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
    }

    public void setClientId(String clientId) {
        this.clientId = clientId;
    }

    /** The request with its size and header. Its reply, if it gets one, is expected after those of earlier frames. */
    public byte[] frame(ApiMessage request, int version) {
        var sent = new Sent(ApiKeys.forId(request.apiKey()), (short) version, nextCorrelationId++);
        if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
            unanswered.add(sent);
        }
        var header = new RequestHeaderData()
                .setRequestApiKey(request.apiKey())
                .setRequestApiVersion(sent.version())
                .setCorrelationId(sent.correlationId())
                .setClientId(clientId);
        ByteBuffer bytes = RequestUtils.serialize(
                header, sent.api().requestHeaderVersion(sent.version()), request, sent.version());
        return ByteBuffer.allocate(Integer.BYTES + bytes.remaining())
                .putInt(bytes.remaining())
                .put(bytes)
                .array();
    }

    /** In one write, so that the broker finds them together. */
    public void send(byte[]... frames) throws IOException {
        var bytes = new ByteArrayOutputStream();
        Stream.of(frames).forEach(bytes::writeBytes);
        bytes.writeTo(socket.getOutputStream());
    }

    public <R extends ApiMessage> R receive(Class<R> type) throws IOException {
        Sent sent = unanswered.remove();
        var bytes = new ByteBufferAccessor(ByteBuffer.wrap(in.readNBytes(in.readInt())));
        var header = new ResponseHeaderData(bytes, sent.api().responseHeaderVersion(sent.version()));
        assertThat(header.correlationId()).as("the request that is answered").isEqualTo(sent.correlationId());
        ApiMessage response = sent.api().messageType.newResponse();
        response.read(bytes, sent.version());
        assertThat(bytes.remaining()).as("bytes left over").isZero();
        return type.cast(response);
    }

    public <R extends ApiMessage> R call(ApiMessage request, int version, Class<R> type) throws IOException {
        send(frame(request, version));
        return receive(type);
    }

    /** Whether the broker closes the connection, rather than sending something. */
    public boolean isHungUp() throws IOException {
        try {
            return in.read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    void stopSending() throws IOException {
        socket.shutdownOutput();
    }

    /** {@code configs} are written key=value. */
    TestTopic create(int partitions, String... configs) throws IOException {
        CreatableTopic topic = newTopic(partitions);
        for (String config : configs) {
            String[] halves = config.split("=", 2);
            topic.configs().add(new CreatableTopicConfig().setName(halves[0]).setValue(halves[1]));
        }
        return create(topic);
    }

    /** This broker must lead partition 0. */
    TestTopic create(CreatableTopic wanted) throws IOException {
        CreatableTopicResult result = only(
                call(createRequest(wanted), 7, CreateTopicsResponseData.class).topics());
        assertThat(result.errorCode()).as(result.errorMessage()).isZero();
        var topic = new TestTopic(result.name(), result.topicId());
        awaitLeadership(topic);
        return topic;
    }

    void awaitLeadership(TestTopic topic) {
        await().pollDelay(Duration.ZERO)
                .until(() -> offset(topic, KafkaRequests.LATEST).errorCode() == 0);
    }

    MetadataResponseTopic describe(TestTopic topic) throws IOException {
        return only(call(metadataRequest(topic.name()).setAllowAutoTopicCreation(false), 12, MetadataResponseData.class)
                .topics());
    }

    PartitionProduceResponse produce(TestTopic topic, MemoryRecords batch) throws IOException {
        return produce(produceRequest(topic, 0, batch), 13);
    }

    PartitionProduceResponse produce(ProduceRequestData request, int version) throws IOException {
        return only(call(request, version, ProduceResponseData.class));
    }

    FetchResponseData fetch(FetchRequestData request, int version) throws IOException {
        return call(request, version, FetchResponseData.class);
    }

    FetchResponseData.PartitionData fetch(TestTopic topic, FetchPartition position) throws IOException {
        return only(fetch(fetchRequest(topic, position), 18));
    }

    /** All that one fetch of partition 0 gives. */
    List<String> read(TestTopic topic) throws IOException {
        return KafkaBatches.values(fetch(topic, position(0, 0)));
    }

    ListOffsetsPartitionResponse offset(TestTopic topic, long timestamp) throws IOException {
        return only(call(offsetsRequest(topic, timestamp), 11, ListOffsetsResponseData.class));
    }

    long producerId() throws IOException {
        var response =
                call(new InitProducerIdRequestData().setTransactionalId(null), 5, InitProducerIdResponseData.class);
        assertThat(response.errorCode()).isZero();
        return response.producerId();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
