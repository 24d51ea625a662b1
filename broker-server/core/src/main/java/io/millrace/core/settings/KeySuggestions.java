package io.millrace.core.settings;

import java.util.Collection;
import java.util.Locale;

/** Finds the key that a misspelt one was probably meant to be. */
public final class KeySuggestions {
    /** No known key is longer, and comparing costs time in proportion to the length. */
    private static final int MAX_COMPARED_CHARS = 80;

    private KeySuggestions() {}

    public static String nearest(String typed, Collection<String> known) {
        String word =
                typed.substring(0, Math.min(typed.length(), MAX_COMPARED_CHARS)).toLowerCase(Locale.ROOT);
        String nearest = "";
        int fewestEdits = Integer.MAX_VALUE;
        for (String candidate : known.stream().sorted().toList()) {
            int edits = editsBetween(word, candidate);
            if (edits < fewestEdits) {
                nearest = candidate;
                fewestEdits = edits;
            }
        }
        return nearest;
    }

    /** Insertions, deletions, replacements and swaps of neighbours count one each. */
    private static int editsBetween(String from, String to) {
        int[][] edits = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[from.length()][to.length()];
    }
}
