package io.millrace.core.coordinator;

/**
 * RE2/J walks from a letter through its other cases until it is back. It takes each step from a table of its own, or
 * else from the JDK, whose newer Unicode has letters that no other leads back to. On those the walk never ends.
 */
final class Re2jCaseFolding {
    /** Old Cyrillic forms, whose upper case is that of the ordinary letter. */
    private static final char FIRST = '\u1c80';

    private static final char LAST = '\u1c88';

    private Re2jCaseFolding() {}

    /** Enters these letters in the library's table as having no other case. */
    static void patchTable() {
        try {
            var field = Class.forName("com.google.re2j.UnicodeTables").getDeclaredField("CASE_ORBIT");
            field.setAccessible(true);
            var nextCase = (char[]) field.get(null);
            for (char letter = FIRST; letter <= LAST; letter++) {
                nextCase[letter] = letter;
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("RE2/J no longer has the table of cases that is expected", e);
        }
    }
}
