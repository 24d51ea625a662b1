package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.values;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.metadataRequest;
import static io.millrace.system.kafka.KafkaRequests.offsetsRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Some clients choose their versions without asking, so every one that is listed must work. */
class VersionsTest extends OneBrokerFixture {
    @Test
    void rangesAreKafkasAndProduceIsListedFromZero() throws IOException {
        assertThat(advertised()).isNotEmpty().allSatisfy(range -> {
            ApiKeys api = ApiKeys.forId(range.apiKey());
            assertThat(range.minVersion()).isEqualTo(api == ApiKeys.PRODUCE ? 0 : api.oldestVersion());
            assertThat(range.maxVersion()).isEqualTo(api.latestVersion(false));
        });
    }

    @Test
    void anEmptyRequestIsAnsweredInEveryVersionOfEveryApi() throws IOException {
        for (ApiVersion range : advertised()) {
            ApiKeys api = ApiKeys.forId(range.apiKey());
            if (api == ApiKeys.SASL_HANDSHAKE || api == ApiKeys.SASL_AUTHENTICATE) {
                continue; // These close a connection without SASL. AuthenticationTest covers their versions.
            }
            ApiMessage request =
                    api == ApiKeys.PRODUCE ? new ProduceRequestData().setAcks((short) 1) : api.messageType.newRequest();
            for (int version : versionsOf(api)) {
                assertThat(wire.call(request, version, ApiMessage.class).apiKey())
                        .isEqualTo(api.id);
            }
        }
    }

    @Test
    void recordsGoInAndComeOutInEveryVersion() throws IOException {
        var written = new ArrayList<String>();
        for (int version : versionsOf(ApiKeys.PRODUCE)) {
            assertThat(wire.produce(produceRequest(topic, 0, batch("v" + version)), version)
                            .baseOffset())
                    .isEqualTo(written.size());
            written.add("v" + version);
        }
        for (int version : versionsOf(ApiKeys.FETCH)) {
            var fetched = only(wire.fetch(fetchRequest(topic, position(0, 0)), version));
            assertThat(values(fetched)).isEqualTo(written);
            assertThat(fetched.highWatermark())
                    .isEqualTo(fetched.lastStableOffset())
                    .isEqualTo(written.size());
        }
        for (int version : versionsOf(ApiKeys.LIST_OFFSETS)) {
            var found = only(
                    wire.call(offsetsRequest(topic, KafkaRequests.LATEST), version, ListOffsetsResponseData.class));
            assertThat(found.offset()).isEqualTo(written.size());
        }
        for (int version : versionsOf(ApiKeys.METADATA)) {
            var metadata = wire.call(metadataRequest(topic.name()), version, MetadataResponseData.class);
            assertThat(only(metadata.brokers()).port())
                    .isEqualTo(CLUSTER.address(1).port());
            assertThat(only(only(metadata.topics()).partitions()).leaderId()).isOne();
        }
    }

    @Test
    void aClientFromTheFutureIsToldWhatToRetryWith() throws IOException {
        byte[] frame = wire.frame(new ApiVersionsRequestData(), 0);
        wire.send(ByteBuffer.wrap(frame).putShort(6, (short) 99).array());
        var refusal = wire.receive(ApiVersionsResponseData.class);

        assertThat(refusal.errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
        assertThat(wire.call(greeting(), only(refusal.apiKeys()).maxVersion(), ApiVersionsResponseData.class)
                        .apiKeys())
                .containsExactlyElementsOf(advertised());
    }

    @Test
    void aClientThatMeantAnotherClusterOrNodeIsToldToBootstrapAgain() throws IOException {
        String cluster = CLUSTER.layout().clusterId();

        assertThat(errorOf(greeting().setClusterId(cluster).setNodeId(1))).isEqualTo(Errors.NONE);
        assertThat(errorOf(greeting().setClusterId(cluster).setNodeId(2))).isEqualTo(Errors.REBOOTSTRAP_REQUIRED);
        assertThat(errorOf(greeting().setClusterId("other").setNodeId(1))).isEqualTo(Errors.REBOOTSTRAP_REQUIRED);
        assertThat(errorOf(greeting().setNodeId(1))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(greeting().setClientSoftwareName("a b"))).isEqualTo(Errors.INVALID_REQUEST);
    }

    @Test
    void aNullOrEmptyClientIdIsAccepted() throws IOException {
        for (String clientId : new String[] {null, ""}) {
            wire.setClientId(clientId);
            for (int version : new int[] {8, 9}) {
                assertThat(wire.call(metadataRequest(), version, MetadataResponseData.class)
                                .clusterId())
                        .isEqualTo(CLUSTER.layout().clusterId());
            }
        }
    }

    @Test
    void theCoordinatorIsFoundInEveryVersion() throws IOException {
        await().until(() ->
                wire.call(new FindCoordinatorRequestData().setKey("g"), 3, FindCoordinatorResponseData.class)
                                .errorCode()
                        == 0);
        for (int version : versionsOf(ApiKeys.FIND_COORDINATOR)) {
            var request = version < 4
                    ? new FindCoordinatorRequestData().setKey("g")
                    : new FindCoordinatorRequestData().setCoordinatorKeys(List.of("g"));
            var response = wire.call(request, version, FindCoordinatorResponseData.class);
            assertThat(
                            version < 4
                                    ? response.port()
                                    : only(response.coordinators()).port())
                    .isEqualTo(CLUSTER.address(1).port());
        }
    }

    private List<ApiVersion> advertised() throws IOException {
        return List.copyOf(
                wire.call(greeting(), 3, ApiVersionsResponseData.class).apiKeys());
    }

    private Errors errorOf(ApiVersionsRequestData request) throws IOException {
        return Errors.forCode(
                wire.call(request, 5, ApiVersionsResponseData.class).errorCode());
    }

    private static ApiVersionsRequestData greeting() {
        return new ApiVersionsRequestData().setClientSoftwareName("test").setClientSoftwareVersion("1.0");
    }
}
