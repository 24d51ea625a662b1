package io.millrace.kafka.codegen;

/** An inclusive range of versions, empty if {@code first > last}. Schemas write "3", "3-7", "3+" or "none". */
record VersionRange(int first, int last) {
    static final VersionRange NONE = new VersionRange(Short.MAX_VALUE, -1);

    static VersionRange parse(String text) {
        if (text.equals("none")) {
            return NONE;
        }
        if (text.endsWith("+")) {
            return new VersionRange(Integer.parseInt(text.substring(0, text.length() - 1)), Short.MAX_VALUE);
        }
        String[] ends = text.split("-", 2);
        return new VersionRange(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]));
    }

    boolean isEmpty() {
        return first > last;
    }

    VersionRange and(VersionRange other) {
        return new VersionRange(Math.max(first, other.first), Math.min(last, other.last));
    }

    /** A Java condition that holds for these versions, where {@code version} is known to be among {@code possible}. */
    String condition(VersionRange possible) {
        if (and(possible).isEmpty()) {
            return "false";
        }
        String from = "version >= " + first;
        String to = "version <= " + last;
        if (first > possible.first) {
            return last < possible.last ? from + " && " + to : from;
        }
        return last < possible.last ? to : "true";
    }
}
