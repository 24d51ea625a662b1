package io.millrace.core.share;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.records.Header;
import java.util.ArrayList;
import java.util.List;

/** The headers that a dead letter gets after its record's own. Their names and values are Kafka's, as UTF-8 text. */
public final class DeadLetterHeaders {
    public static final String PREFIX = "__dlq.errors.";
    public static final String TOPIC = PREFIX + "topic";
    public static final String PARTITION = PREFIX + "partition";
    public static final String OFFSET = PREFIX + "offset";
    public static final String GROUP = PREFIX + "group";
    public static final String DELIVERY_COUNT = PREFIX + "delivery.count";
    public static final String MESSAGE = PREFIX + "message";

    private DeadLetterHeaders() {}

    static List<Header> of(LedPartition partition, RecordRange range, long offset, List<Header> own) {
        var headers = new ArrayList<>(own);
        headers.add(header(TOPIC, partition.handle().name().topic()));
        headers.add(header(PARTITION, partition.id().index()));
        headers.add(header(OFFSET, offset));
        headers.add(header(GROUP, partition.groupId()));
        headers.add(header(DELIVERY_COUNT, range.deliveryCount));
        headers.add(header(
                MESSAGE,
                range.wasRejected ? "Offset rejected by client." : "Offset delivery count exceeded the threshold."));
        return headers;
    }

    private static Header header(String key, Object value) {
        return new Header(key, value.toString().getBytes(UTF_8));
    }
}
