package io.millrace.common;

/** The value of a call that has nothing more to say than that it worked. */
public enum Done {
    DONE;

    public static final Outcome<Done> OK = Outcome.ok(DONE);
}
