package io.millrace.cli;

import static java.util.Comparator.comparingInt;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** Handles flags that are not spelt as --help shows them: single dashes and typos. */
final class FlagSpelling {
    private static final int MAX_WORD_CHARS = 100;
    private static final int LETTERS_PER_TYPO = 4;

    private FlagSpelling() {}

    /** Kafka's tools take {@code -topic} for {@code --topic}, and tutorials rely on it. A flag's value is left alone. */
    static List<String> withTwoDashes(CommandLine root, List<String> words) {
        var normalized = new ArrayList<String>();
        CommandLine command = root;
        boolean isValue = false;
        for (String word : words) {
            String name = word.replaceFirst("(?s)=.*", "");
            var options = command.getCommandSpec().optionsMap();
            String dash = !isValue && !options.containsKey(name) && options.containsKey("-" + name) ? "-" : "";
            normalized.add(dash + word);
            OptionSpec option = isValue ? null : options.get(dash + word);
            command = isValue ? command : command.getSubcommands().getOrDefault(word, command);
            isValue = option != null && option.arity().min() > 0;
        }
        return normalized;
    }

    /** The name that the word most likely stands for, if any is close. */
    static Optional<String> closest(String word, Collection<String> names) {
        String typed = letters(word);
        if (typed.isEmpty() || typed.length() > MAX_WORD_CHARS) {
            return Optional.empty();
        }
        int allowedTypos = (typed.length() + LETTERS_PER_TYPO - 1) / LETTERS_PER_TYPO;
        return names.stream()
                .filter(name -> distance(typed, letters(name)) <= allowedTypos
                        || (typed.length() > 2 && letters(name).startsWith(typed)))
                .min(comparingInt(name -> distance(typed, letters(name))));
    }

    /** Strips leading dashes, which web pages turn into other dash characters, and any {@code =value}. */
    private static String letters(String word) {
        return word.replaceAll("(?s)^\\p{Pd}+|=.*", "").toLowerCase(Locale.ROOT);
    }

    /** The Levenshtein distance. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int[] next = new int[row.length];
            next[0] = i + 1;
            for (int j = 0; j < to.length(); j++) {
                int changed = row[j] + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                next[j + 1] = Math.min(changed, Math.min(row[j + 1], next[j]) + 1);
            }
            row = next;
        }
        return row[to.length()];
    }
}
