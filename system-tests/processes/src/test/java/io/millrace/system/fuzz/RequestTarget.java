package io.millrace.system.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerSecurity;
import io.millrace.kafka.KafkaFrontend;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.request.FetchState;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.SaslState;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.simulation.IdleSimCluster;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/**
 * Fuzzes a Kafka request, through the codec and its handler into a simulated cluster. Either it is refused as
 * malformed, or Kafka's client can read the response. No broker may fail.
 */
public final class RequestTarget {
    private static final int HEADER_BYTES = 8;
    private static final int REQUESTS_PER_CLUSTER = 300;

    private static IdleSimCluster cluster;
    private static ApiTable apis;
    private static int requestsLeft;

    private RequestTarget() {}

    public static void fuzzerTestOneInput(byte[] frame) {
        if (frame.length < HEADER_BYTES) {
            return;
        }
        if (requestsLeft-- == 0 || !isReusable()) {
            requestsLeft = REQUESTS_PER_CLUSTER;
            cluster = new IdleSimCluster();
            apis = KafkaFrontend.apiTable(cluster.broker());
        }
        ConnectionSession session = cluster.broker()
                .security()
                .authenticatorFor(
                        new ListenerSecurity(cluster.broker().configCache().node(), "PLAINTEXT"))
                .open("127.0.0.1");
        session.onConnected(null);
        var context = new RequestContext(
                ByteBuffer.wrap(frame.clone()), new SaslState(session), new FetchState(), cluster.loop());
        try {
            CompletableFuture<KafkaResponse> kafkaResponse = apis.dispatch(context);
            for (int waitedMs = 0; waitedMs < 200 && !kafkaResponse.isDone(); waitedMs += 10) {
                cluster.runFor(10);
            }
            if (kafkaResponse.isDone()) {
                check(ByteBuffer.wrap(frame), context, kafkaResponse.join());
            } else {
                context.abandon();
            }
        } catch (ProtocolException refused) {
            // That is the right answer to a malformed request.
        }
    }

    /** Each version of each request, with one element in every list and the topic's name in every string. */
    static List<byte[]> seeds() {
        var seeds = new ArrayList<byte[]>();
        for (ApiKey served : ApiKey.values()) {
            ApiKeys api = ApiKeys.forId(served.id());
            for (short version = served.minVersion(); version <= served.maxVersion(); version++) {
                ByteBuffer out = ByteBuffer.allocate(4096);
                out.putShort(api.id).putShort(version).putInt(1).putShort((short) 0);
                out.put(new byte[served.isFlexible(version) ? 1 : 0]);
                out.put(new KafkaSamples("t", new UUID(0, 0)).body(api, version));
                seeds.add(Arrays.copyOf(out.array(), out.position()));
            }
        }
        return seeds;
    }

    /** Whether the cluster can be used again: a request may delete the topic, or add thousands of partitions. */
    private static boolean isReusable() {
        ClusterImage image = cluster.broker().metadata().image();
        return image.topic("t") != null && image.partitionCount() < 50;
    }

    private static void check(ByteBuffer request, RequestContext context, KafkaResponse kafkaResponse) {
        if (kafkaResponse.body() == null) {
            kafkaResponse.release().run();
            return;
        }
        ByteBuf bytes = Unpooled.wrappedBuffer(context.encode(kafkaResponse, UnpooledByteBufAllocator.DEFAULT, true)
                .toArray(ByteBuf[]::new));
        try {
            ApiKeys api = ApiKeys.forId(request.getShort());
            short asked = request.getShort();
            short version = asked >= 0 && asked <= api.latestVersion(false) ? asked : 0;
            var in = new ByteBufferAccessor(bytes.skipBytes(Integer.BYTES).nioBuffer());
            assertThat(new ResponseHeaderData(in, api.responseHeaderVersion(version)).correlationId())
                    .isEqualTo(request.getInt());
            api.messageType.newResponse().read(in, version);
            assertThat(in.remaining()).isZero();
        } finally {
            bytes.release();
            kafkaResponse.release().run();
        }
    }
}
