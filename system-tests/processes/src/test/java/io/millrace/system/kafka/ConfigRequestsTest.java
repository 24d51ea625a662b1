package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** What other clients send, and Kafka's Admin client does not. */
class ConfigRequestsTest extends OneBrokerFixture {
    private static final byte TOPIC = 2;
    private static final byte BROKER = 4;

    @Test
    void alterConfigsReplacesAllThatWasSet() throws IOException {
        for (int version : versionsOf(ApiKeys.ALTER_CONFIGS)) {
            topic = wire.create(1, "retention.ms=5");

            assertThat(replace(version, setting("segment.ms", "6"))).containsExactly(Errors.NONE);
            for (int describing : versionsOf(ApiKeys.DESCRIBE_CONFIGS)) {
                assertThat(valuesOf(describing, "retention.ms", "segment.ms", "nope"))
                        .containsExactly("604800000", "6");
            }
        }
    }

    @Test
    void aMalformedChangeAltersNothing() throws IOException {
        assertThat(replace(2, setting("segment.ms", "6"), setting("segment.ms", "7")))
                .containsExactly(Errors.INVALID_REQUEST, Errors.INVALID_REQUEST);
        assertThat(replace(2, setting("segment.ms", null))).containsExactly(Errors.INVALID_REQUEST);
        assertThat(replace(2, setting("segment.ms", "6").setResourceType((byte) 99)))
                .containsExactly(Errors.INVALID_REQUEST);
        assertThat(replace(
                        2, setting("log.roll.ms", "6").setResourceType(BROKER).setResourceName("2")))
                .containsExactly(Errors.INVALID_REQUEST);
        assertThat(valuesOf(4, "segment.ms")).containsExactly("604800000");
    }

    @Test
    void aReplyIsBounded() throws IOException {
        var broker = new DescribeConfigsResource().setResourceType(BROKER).setResourceName("1");
        var request = new DescribeConfigsRequestData()
                .setIncludeDocumentation(true)
                .setResources(Collections.nCopies(5000, broker));

        assertThat(wire.call(request, 4, DescribeConfigsResponseData.class).results())
                .extracting(DescribeConfigsResult::errorCode)
                .startsWith(Errors.NONE.code())
                .endsWith(Errors.POLICY_VIOLATION.code());
    }

    private AlterConfigsResource setting(String name, String value) {
        var resource = new AlterConfigsResource().setResourceType(TOPIC).setResourceName(topic.name());
        resource.configs().add(new AlterableConfig().setName(name).setValue(value));
        return resource;
    }

    private List<Errors> replace(int version, AlterConfigsResource... resources) throws IOException {
        var request = new AlterConfigsRequestData();
        Collections.addAll(request.resources(), resources);
        return wire.call(request, version, AlterConfigsResponseData.class).responses().stream()
                .map(response -> Errors.forCode(response.errorCode()))
                .toList();
    }

    private List<String> valuesOf(int version, String... names) throws IOException {
        var resource = new DescribeConfigsResource()
                .setResourceType(TOPIC)
                .setResourceName(topic.name())
                .setConfigurationKeys(List.of(names));
        var reply = wire.call(
                new DescribeConfigsRequestData().setResources(List.of(resource)),
                version,
                DescribeConfigsResponseData.class);
        return only(reply.results()).configs().stream()
                .map(config -> config.value())
                .toList();
    }
}
