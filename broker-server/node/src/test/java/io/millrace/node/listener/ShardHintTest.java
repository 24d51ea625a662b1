package io.millrace.node.listener;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.runtime.net.ShardHint;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardHintTest {
    private final LoopbackServer server = new LoopbackServer();
    private final EventLoops other = new EventLoops(1, "other-shard");

    @AfterEach
    void stop() throws IOException {
        server.close();
        other.stop();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "1, true", "-1, true"})
    void aConnectionMovesToTheShardThatItNamesAndLosesNoByte(int shard, boolean moves) throws Exception {
        LoopbackServer.Connection connection = connect();

        connection.send(ByteBuffer.allocate(11)
                .put("SHRD".getBytes(US_ASCII))
                .putInt(shard)
                .put("abc".getBytes(US_ASCII))
                .array());
        assertThat(connection.receive(3)).asString(US_ASCII).isEqualTo("abc");
        connection.send("def".getBytes(US_ASCII));

        assertThat(connection.receive(3)).asString(US_ASCII).isEqualTo("def");
        assertThat(connection.server().eventLoop().equals(other.next())).isEqualTo(moves);
    }

    @Test
    void otherBytesPassUnchanged() throws Exception {
        LoopbackServer.Connection connection = connect();

        connection.send("SASL".getBytes(US_ASCII));

        assertThat(connection.receive(4)).asString(US_ASCII).isEqualTo("SASL");
    }

    private LoopbackServer.Connection connect() throws Exception {
        return server.connect(channel -> channel.pipeline()
                .addLast(ShardHint.reader(List.of(channel.eventLoop(), other.next())), LoopbackServer.echo()));
    }
}
