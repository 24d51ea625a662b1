package io.millrace.kafka.request;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.kafka.messages.ApiKey;
import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaErrorsTest {
    @ParameterizedTest
    @CsvSource({
        "PRODUCE, 3, KAFKA_STORAGE_ERROR, 6",
        "PRODUCE, 4, KAFKA_STORAGE_ERROR, 56",
        "FETCH, 5, KAFKA_STORAGE_ERROR, 6",
        "FETCH, 6, KAFKA_STORAGE_ERROR, 56",
        "LIST_OFFSETS, 4, OFFSET_NOT_AVAILABLE, 5",
        "LIST_OFFSETS, 5, OFFSET_NOT_AVAILABLE, 78",
        "METADATA, 5, LISTENER_NOT_FOUND, 5",
        "DELETE_TOPICS, 2, TOPIC_DELETION_DISABLED, 42",
        "DELETE_TOPICS, 3, TOPIC_DELETION_DISABLED, 73"
    })
    void aClientGetsACodeThatItsVersionKnows(ApiKey api, short version, ErrorCode error, short code) {
        var context =
                new RequestContext(ByteBuffer.allocate(8).putShort(0, api.id()).putShort(2, version), null, null, null);

        assertThat(KafkaErrors.code(error, context)).isEqualTo(code);
    }
}
