package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.function.Predicate;

/** Compiles clients' regular expressions, which match in linear time and are bounded in size. */
public final class Patterns {
    /** Matching recurses once for each step, at worst. */
    private static final int MAX_STEPS = 4096;

    private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(\\d{1,4})(?:,(\\d{0,4}))?\\}");

    private Patterns() {}

    /** The result tests whole names. */
    public static Outcome<Predicate<String>> compile(String regex) {
        if (estimateSteps(regex) > MAX_STEPS) {
            return invalid("is too large once its repeats are written out");
        }
        try {
            return Outcome.ok(Pattern.compile(regex)::matches);
        } catch (PatternSyntaxException e) {
            return invalid("is not valid RE2 syntax: " + e.getDescription());
        }
    }

    /** The library writes repeats out, so nested ones grow exponentially. A repeated group counts as all before it. */
    private static long estimateSteps(String regex) {
        long steps = 0;
        int counted = 0;
        for (var repeat = REPEAT.matcher(regex); steps <= MAX_STEPS && repeat.find(); counted = repeat.end()) {
            String most = requireNonNullElse(repeat.group(3), "");
            int times = Math.max(1, Integer.parseInt(most.isEmpty() ? repeat.group(2) : most));
            steps += repeat.end() - counted;
            steps = repeat.group(1) == null ? steps + times : steps * times;
        }
        return steps + regex.length() - counted;
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REGULAR_EXPRESSION, "The pattern " + reason + ".");
    }
}
