package io.millrace.core.coordinator;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.function.Predicate;

/** Compiles clients' regular expressions with RE2/J, which matches in linear time, and bounds their size. */
public final class RegexCompiler {
    private static final int MAX_STEPS = 10_000;

    /** A stack overflow would stop the broker. This many of RE2/J's frames fit a third of a thread's stack. */
    private static final int MAX_FRAMES = 1100;

    /** To ignore case, RE2/J visits every letter of a range, and beyond ASCII that can be 65,000. */
    private static final int STEPS_PER_WIDE_RANGE = 1000;

    private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[a-zA-Z]*i");
    private static final Pattern WIDE_RANGE = Pattern.compile("-\\\\?(x\\{|[^\\x00-\\x7f])");

    static {
        Re2jCaseFolding.patchTable();
    }

    private RegexCompiler() {}

    /** The predicate tests whether a whole name matches. */
    public static Outcome<Predicate<String>> compile(String regex) {
        if (regex.length() > MAX_STEPS || isTooCostly(regex)) {
            return invalid("is too long, or has too many groups, choices, repeats and ranges");
        }
        try {
            return Outcome.ok(Pattern.compile(regex)::matches);
        } catch (PatternSyntaxException e) {
            return invalid("is not valid RE2 syntax: " + e.getDescription());
        }
    }

    private static boolean isTooCostly(String regex) {
        RegexCost cost = RegexCost.of(regex);
        return cost.steps() + stepsToFoldCase(regex) > MAX_STEPS
                || Math.max(cost.nesting(), cost.branches()) > MAX_FRAMES;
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

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REGULAR_EXPRESSION, "The pattern " + reason + ".");
    }
}
