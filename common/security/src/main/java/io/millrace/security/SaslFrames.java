package io.millrace.security;

import java.nio.ByteBuffer;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a SASL exchange ahead of HTTP/2. The client sends {@link #MAGIC}, the mechanism's name and its first
 * token; the two sides then take turns. Each message follows its length in two bytes, and the server's begin with a
 * {@link ResponseType}. An instance reads one direction.
 */
public final class SaslFrames {
    public static final String MAGIC = "SASL";

    static final int MAX_BYTES = 16 << 10;

    public enum ResponseType {
        CHALLENGE('C'),
        ACCEPTED('A'),
        /** The rest of the message is the reason. */
        REFUSED('R');

        private final byte code;

        ResponseType(char code) {
            this.code = (byte) code;
        }

        public byte[] with(byte[] token) {
            return frame(
                    ByteBuffer.allocate(1 + token.length).put(code).put(token).array());
        }

        boolean begins(byte[] message) {
            return message.length > 0 && message[0] == code;
        }
    }

    private final ByteBuffer length = ByteBuffer.allocate(Short.BYTES);
    private @Nullable ByteBuffer body;

    static byte[] frame(byte[] message) {
        return ByteBuffer.allocate(Short.BYTES + message.length)
                .putShort((short) message.length)
                .put(message)
                .array();
    }

    static void checkSize(int bytes) throws SaslException {
        if (bytes > MAX_BYTES) {
            throw new SaslException("Authentication failed: a SASL message may have " + MAX_BYTES + " bytes");
        }
    }

    /** The next message, or null if {@code in} ends first. */
    public byte @Nullable [] next(ByteBuffer in) throws SaslException {
        if (body == null) {
            if (!fill(length, in)) {
                return null;
            }
            int size = Short.toUnsignedInt(length.getShort(0));
            checkSize(size);
            body = ByteBuffer.allocate(size);
        }
        if (!fill(body, in)) {
            return null;
        }
        byte[] message = body.array();
        length.clear();
        body = null;
        return message;
    }

    /** Returns whether {@code target} is now full. */
    public static boolean fill(ByteBuffer target, ByteBuffer in) {
        while (target.hasRemaining() && in.hasRemaining()) {
            target.put(in.get());
        }
        return !target.hasRemaining();
    }
}
