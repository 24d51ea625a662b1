package io.millrace.common;

/** A host, not yet resolved, and a port. */
public record Address(String host, int port) {
    /** Reads what {@link #toString} writes. */
    public static Address parse(String text) {
        int colon = text.lastIndexOf(':');
        String host = text.substring(0, colon).replace("[", "").replace("]", "");
        return new Address(host, Integer.parseInt(text.substring(colon + 1)));
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
