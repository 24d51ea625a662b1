package io.millrace.client.producer;

import io.millrace.client.Header;
import io.millrace.records.BatchBuilder;
import io.millrace.v1.TopicLeaders;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A serialized record that is about to be appended to a batch. */
final class SerializedRecord {
    static final int ANY_PARTITION = -1;

    final TopicLeaders topic;
    final int partition;
    final byte @Nullable [] key;
    final byte @Nullable [] value;
    final List<io.millrace.records.Header> headers;
    final RecordCompletion completion;

    /** An upper bound on the bytes that the record adds to a batch. */
    final long bytes;

    SerializedRecord(
            TopicLeaders topic,
            int partition,
            byte @Nullable [] key,
            byte @Nullable [] value,
            List<Header> headers,
            RecordCompletion completion) {
        this.topic = topic;
        this.partition = partition;
        this.key = key;
        this.value = value;
        this.headers = headers.isEmpty()
                ? List.of()
                : headers.stream()
                        .map(each -> new io.millrace.records.Header(each.key(), each.value()))
                        .toList();
        this.completion = completion;
        this.bytes = BatchBuilder.maxSizeOf(key, value, this.headers);
    }
}
