package io.millrace.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ListenerLimitTest {
    @RegisterExtension
    static final TestCluster NODE = TestCluster.of(1, Map.of("listener.name.plaintext.max.connections", "2"));

    @Test
    void aListenerTakesNoMoreConnectionsThanItsOwnLimit() throws IOException {
        try (var first = new RawKafkaConnection(NODE.address(1))) {
            greet(first);
            try (var second = new RawKafkaConnection(NODE.address(1))) {
                greet(second);
                assertThatThrownBy(ListenerLimitTest::visit).isInstanceOf(IOException.class);
                greet(first);
            }
            await().ignoreExceptionsInstanceOf(IOException.class).untilAsserted(ListenerLimitTest::visit);
        }
    }

    private static void visit() throws IOException {
        try (var wire = new RawKafkaConnection(NODE.address(1))) {
            greet(wire);
        }
    }

    private static void greet(RawKafkaConnection wire) throws IOException {
        assertThat(wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                        .errorCode())
                .isZero();
    }
}
