package io.millrace.node.listener;

import io.millrace.security.SaslFrames;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** A connection's protocol, detected from its first four bytes. */
enum WireProtocol {
    GRPC,
    /** gRPC after a SASL exchange. */
    SASL,
    HTTP,
    KAFKA;

    static final int PREFIX_BYTES = 4;

    private static final int HTTP2_PREFACE = 'P' << 24 | 'R' << 16 | 'I' << 8 | ' ';

    /** As the metrics name it. */
    String label() {
        return (this == SASL ? GRPC : this).name().toLowerCase(Locale.ROOT);
    }

    static WireProtocol of(ByteBuf bytes) {
        if (bytes.toString(bytes.readerIndex(), PREFIX_BYTES, StandardCharsets.US_ASCII)
                .equals(SaslFrames.MAGIC)) {
            return SASL;
        }
        if (bytes.getInt(bytes.readerIndex()) == HTTP2_PREFACE) {
            return GRPC;
        }
        // As the length of a Kafka frame, the first letter of an HTTP method would mean over a gigabyte.
        byte first = bytes.getByte(bytes.readerIndex());
        return first >= 'A' && first <= 'Z' ? HTTP : KAFKA;
    }
}
