package io.millrace.core.coordinator;

/**
 * Works around an endless loop in RE2/J. To fold case, RE2/J follows a letter's other cases until it is back at that
 * letter. It takes each step from its own table, or else from the JDK, whose newer Unicode has letters to which no
 * other case leads back.
 */
final class Re2jCaseFolding {
    /** Old Cyrillic forms, whose upper case is that of the ordinary letter. */
    private static final char FIRST = '\u1c80';

    private static final char LAST = '\u1c88';

    private Re2jCaseFolding() {}

    /** Enters those letters in RE2/J's private table as having no other case. */
    static void patchTable() {
        try {
            var field = Class.forName("com.google.re2j.UnicodeTables").getDeclaredField("CASE_ORBIT");
            field.setAccessible(true);
            var nextCase = (char[]) field.get(null);
            for (char letter = FIRST; letter <= LAST; letter++) {
                nextCase[letter] = letter;
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("RE2/J lacks the expected table UnicodeTables.CASE_ORBIT", e);
        }
    }
}
