package io.millrace.security;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a client's new OAUTHBEARER message on an open connection, as an HTTP/2 extension frame on stream 0. gRPC
 * ignores frames of unknown types (RFC 9113, section 5.5), so no stream notices. An instance reads a client's bytes.
 */
public final class ReauthenticationFrames {
    private static final byte TYPE = (byte) 0xF5;
    private static final int HEADER_BYTES = 9;
    private static final int CLIENT_PREFACE_BYTES = 24;

    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    private int bytesToSkip = CLIENT_PREFACE_BYTES;
    private @Nullable ByteBuffer payload;

    static byte[] frame(byte[] message) {
        return ByteBuffer.allocate(HEADER_BYTES + message.length)
                .putInt((message.length << Byte.SIZE) | Byte.toUnsignedInt(TYPE))
                .position(HEADER_BYTES)
                .put(message)
                .array();
    }

    /** The next message, or null if {@code in} ends first. */
    public byte @Nullable [] next(ByteBuffer in) {
        while (payload == null) {
            int skipped = Math.min(bytesToSkip, in.remaining());
            in.position(in.position() + skipped);
            bytesToSkip -= skipped;
            if (!SaslFrames.fill(header, in)) {
                return null;
            }
            int lengthAndType = header.getInt(0);
            int length = lengthAndType >>> Byte.SIZE;
            header.clear();
            if ((byte) lengthAndType == TYPE && length <= SaslFrames.MAX_BYTES) {
                payload = ByteBuffer.allocate(length);
            } else {
                bytesToSkip = length;
            }
        }
        if (!SaslFrames.fill(payload, in)) {
            return null;
        }
        byte[] message = payload.array();
        payload = null;
        return message;
    }
}
