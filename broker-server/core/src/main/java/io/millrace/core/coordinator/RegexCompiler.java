package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.function.Predicate;

/** Compiles clients' regular expressions with RE2/J, which matches in linear time, and bounds their size. */
public final class RegexCompiler {
    private static final int MAX_STEPS = 5000;

    /** RE2/J recurses for each group and alternative, and a stack overflow would stop the broker. */
    private static final int STEPS_PER_BRANCH = 20;

    private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(\\d{1,4})(?:,(\\d{0,4}))?\\}");

    /** To ignore case, RE2/J visits every letter of a range, and beyond ASCII that can be 65,000. */
    private static final int STEPS_PER_WIDE_RANGE = 500;

    private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[a-zA-Z]*i");
    private static final Pattern WIDE_RANGE = Pattern.compile("-\\\\?(x\\{|[^\\x00-\\x7f])");

    static {
        Re2jCaseFolding.patchTable();
    }

    private RegexCompiler() {}

    /** The predicate tests whether a whole name matches. */
    public static Outcome<Predicate<String>> compile(String regex) {
        if (regex.length() > MAX_STEPS || estimateSteps(regex) + stepsToFoldCase(regex) > MAX_STEPS) {
            return invalid("is too long, or has too many groups, choices, repeats and ranges");
        }
        try {
            return Outcome.ok(Pattern.compile(regex)::matches);
        } catch (PatternSyntaxException e) {
            return invalid("is not valid RE2 syntax: " + e.getDescription());
        }
    }

    /**
     * RE2/J expands counted repeats, so nested ones grow exponentially. A repeated group is charged for all text before
     * it.
     */
    private static long estimateSteps(String regex) {
        long steps = 0;
        int counted = 0;
        for (var repeat = REPEAT.matcher(regex); steps <= MAX_STEPS && repeat.find(); counted = repeat.end()) {
            int least = Integer.parseInt(repeat.group(2));
            String limit = requireNonNullElse(repeat.group(3), "");
            int most = Math.max(least + 1, limit.isEmpty() ? 0 : Integer.parseInt(limit));
            steps += stepsIn(regex.substring(counted, repeat.end()));
            steps = (repeat.group(1) == null ? steps + most : steps * most) + (long) STEPS_PER_BRANCH * (most - least);
        }
        return steps + stepsIn(regex.substring(counted));
    }

    private static long stepsToFoldCase(String regex) {
        long steps = 0;
        if (IGNORES_CASE.matcher(regex).find()) {
            for (var range = WIDE_RANGE.matcher(regex); range.find(); ) {
                steps += STEPS_PER_WIDE_RANGE;
            }
        }
        return steps;
    }

    private static long stepsIn(String text) {
        return text.chars()
                .mapToLong(each -> "(|?*+^$\\".indexOf(each) < 0 ? 1 : STEPS_PER_BRANCH)
                .sum();
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REGULAR_EXPRESSION, "The pattern " + reason + ".");
    }
}
