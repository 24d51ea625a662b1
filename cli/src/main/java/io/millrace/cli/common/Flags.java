package io.millrace.cli.common;

/** Checks on flags that exclude each other. */
public final class Flags {
    private Flags() {}

    public static int countGiven(boolean... flags) {
        int count = 0;
        for (boolean isGiven : flags) {
            count += isGiven ? 1 : 0;
        }
        return count;
    }
}
