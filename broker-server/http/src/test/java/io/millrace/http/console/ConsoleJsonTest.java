package io.millrace.http.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.core.survey.proto.ShownRecord;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ConsoleJsonTest {
    @Test
    void aMessageHasNumbersAsNumbersBytesInBase64AndAbsentFieldsAsNull() {
        var record = ShownRecord.newBuilder().setOffset(1L << 40).setTransaction(ShownRecord.Transaction.ABORTED);
        record.getValueBuilder().setBytes(ByteString.copyFromUtf8("abc")).setSize(3);

        assertThat(json(record.build())).isEqualTo("""
                {"offset":1099511627776,"timeMs":0,"key":null,"value":{"bytes":"YWJj","size":3},"headers":[],"headerCount":0,"transaction":"ABORTED"}""");
    }

    @Test
    void idsAndAddressesAreWrittenAsKafkaShowsThem() {
        assertThat(json(List.of(new UUID(0, 1), new Address("broker", 9092))))
                .isEqualTo("[\"AAAAAAAAAAAAAAAAAAAAAQ\",\"broker:9092\"]");
    }

    @Test
    void aUsersTextStaysText() {
        String name = "</script>\"\n\u00e9";
        String json = json(Map.of("group", name));

        assertThat(json).doesNotContain("<", "\n");
        assertThat(JsonParser.parseString(json).getAsJsonObject().get("group").getAsString())
                .isEqualTo(name);
    }

    private static String json(Object value) {
        return new String(ConsoleJson.of(value), UTF_8);
    }
}
