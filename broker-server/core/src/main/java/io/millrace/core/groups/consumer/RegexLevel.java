package io.millrace.core.groups.consumer;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import java.util.regex.Pattern;

/**
 * The {@link FeatureGate#LARGE_PATTERNS} check. A coordinator of release 0.1.0 matches no topic with a stored pattern that
 * exceeds its bound, so this is that release's estimate, which must not change.
 */
final class RegexLevel {
    private static final int MAX_STEPS = 5000;
    private static final int STEPS_PER_BRANCH = 20;

    private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(\\d{1,4})(?:,(\\d{0,4}))?\\}");

    private RegexLevel() {}

    static Outcome<Done> check(String regex, FinalizedFeatures cluster) {
        Outcome<Done> gate = FeatureGate.LARGE_PATTERNS.check(cluster);
        return gate.isOk() || estimateSteps(regex) <= MAX_STEPS
                ? Done.OK
                : Outcome.refused(ErrorCode.INVALID_REGULAR_EXPRESSION, gate.message());
    }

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

    private static long stepsIn(String text) {
        return text.chars()
                .mapToLong(each -> "(|?*+^$\\".indexOf(each) < 0 ? 1 : STEPS_PER_BRANCH)
                .sum();
    }
}
