package io.millrace.common;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.UUID;

/** Cluster, topic and directory ids, written as Kafka writes them: 22 characters of URL-safe Base64. */
public final class Uuids {
    public static final UUID ZERO = new UUID(0, 0);

    private static final int BYTES = 16;

    private Uuids() {}

    /** Never starts with a dash, which a command line would take for a flag. */
    public static UUID random() {
        UUID id;
        do {
            id = UUID.randomUUID();
        } while (format(id).startsWith("-"));
        return id;
    }

    public static String format(UUID id) {
        var bytes =
                ByteBuffer.allocate(BYTES).putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.array());
    }

    /** Throws {@link IllegalArgumentException} if the text is not an id. */
    public static UUID parse(String text) {
        var bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
        if (bytes.remaining() != BYTES) {
            throw new IllegalArgumentException("An id has 22 characters of URL-safe Base64, unlike " + text);
        }
        return new UUID(bytes.getLong(), bytes.getLong());
    }
}
