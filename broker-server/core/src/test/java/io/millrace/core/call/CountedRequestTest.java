package io.millrace.core.call;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.common.Outcome;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class CountedRequestTest {
    @Test
    void aRequestOfEmptyRecordsIsChargedForItsFieldsAndParsesAsSent() {
        ProduceRequest request = withEmptyRecords(1000);

        CountedRequest counted = count(request.toByteString()).value();

        assertThat(counted.fields()).isEqualTo(1000);
        assertThat(counted.charge()).isGreaterThan(10 * CountedRequest.chargeFor(request.getSerializedSize()));
        assertThat(counted.parse().value()).isEqualTo(request);
    }

    @Test
    void aMillionFieldsAreTheLimit() {
        assertThat(count(withEmptyRecords(1_000_000).toByteString()).isOk()).isTrue();
        assertThat(count(withEmptyRecords(1_000_001).toByteString()).message()).contains("at most 1000000 fields");
    }

    @Test
    void aTruncatedRequestIsMalformed() {
        ByteString whole =
                ProduceRequest.newBuilder().setTopic("orders").build().toByteString();

        assertThat(count(whole.substring(0, whole.size() - 1)).message()).startsWith("The request is malformed");
    }

    private static ProduceRequest withEmptyRecords(int count) {
        return ProduceRequest.newBuilder()
                .addAllRecords(Collections.nCopies(count, NewRecord.getDefaultInstance()))
                .build();
    }

    private static Outcome<CountedRequest> count(ByteString bytes) {
        return CountedRequest.of(bytes, ProduceRequest.getDefaultInstance());
    }
}
