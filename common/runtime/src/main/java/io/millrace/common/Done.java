package io.millrace.common;

/** The value of an {@link Outcome} that reports only success. */
public enum Done {
    DONE;

    public static final Outcome<Done> OK = Outcome.ok(DONE);
}
