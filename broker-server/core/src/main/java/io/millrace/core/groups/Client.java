package io.millrace.core.groups;

import java.util.UUID;

/** Where a member runs, for operators to read. */
public record Client(String id, String host) {
    private static final int MAX_CHARS = 1000;

    public Client {
        id = shorten(id);
        host = shorten(host);
    }

    /** A new member id, which starts with something that its owner recognises. */
    static String newMemberId(String prefix) {
        return shorten(prefix) + "-" + UUID.randomUUID();
    }

    private static String shorten(String text) {
        return text.length() <= MAX_CHARS ? text : text.substring(0, text.offsetByCodePoints(0, MAX_CHARS / 2));
    }
}
