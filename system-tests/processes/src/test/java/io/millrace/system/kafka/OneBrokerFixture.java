package io.millrace.system.kafka;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A test with a connection to a single node, and a fresh topic of one partition. */
abstract class OneBrokerFixture {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.of(1, Map.of("fetch.max.bytes", "3000000", "socket.request.max.bytes", "20000000"));

    RawKafkaConnection wire;
    TestTopic topic;

    @BeforeEach
    void connectAndCreateTopic() throws IOException {
        wire = connect();
        topic = wire.create(1);
    }

    @AfterEach
    void disconnect() throws IOException {
        wire.close();
    }

    static RawKafkaConnection connect() throws IOException {
        return new RawKafkaConnection(CLUSTER.address(1));
    }
}
