package io.millrace.storage.producer;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The transactions whose marker is in the log but not yet below the high watermark. They still hold the last stable
 * offset back.
 */
final class UnreplicatedTransactions {
    /** Beyond this many, the two oldest are merged, which only holds the last stable offset back a little longer. */
    private static final int MAX_SPANS = 1024;

    private record Span(long firstOffset, long markerOffset) {}

    /** Both offsets ascend: a transaction that lies within another adds nothing. */
    private final Deque<Span> spans = new ArrayDeque<>(1);

    void add(long firstOffset, long markerOffset) {
        while (!spans.isEmpty() && spans.getLast().firstOffset() >= firstOffset) {
            spans.removeLast();
        }
        spans.addLast(new Span(firstOffset, markerOffset));
        if (spans.size() > MAX_SPANS) {
            Span oldest = spans.removeFirst();
            spans.addFirst(new Span(oldest.firstOffset(), spans.removeFirst().markerOffset()));
        }
    }

    void forgetBelow(long highWatermark) {
        while (!spans.isEmpty() && spans.getFirst().markerOffset() < highWatermark) {
            spans.removeFirst();
        }
    }

    /** Long.MAX_VALUE if there is none. */
    long firstOffset() {
        return spans.isEmpty() ? Long.MAX_VALUE : spans.getFirst().firstOffset();
    }

    int encodedBytes() {
        return Integer.BYTES + spans.size() * 2 * Long.BYTES;
    }

    void writeTo(ByteBuffer out) {
        out.putInt(spans.size());
        spans.forEach(span -> out.putLong(span.firstOffset()).putLong(span.markerOffset()));
    }

    void readFrom(ByteBuffer in) {
        for (int left = in.getInt(); left > 0; left--) {
            spans.add(new Span(in.getLong(), in.getLong()));
        }
    }
}
