package io.millrace.core.groups.common;

/** A member's client id and host, for operators to read. Long values are cut. */
public record ClientInfo(String id, String host) {
    private static final int MAX_CHARS = 1000;

    public ClientInfo {
        id = shorten(id);
        host = shorten(host);
    }

    public static String shorten(String text) {
        return text.length() <= MAX_CHARS ? text : text.substring(0, text.offsetByCodePoints(0, MAX_CHARS / 2));
    }
}
