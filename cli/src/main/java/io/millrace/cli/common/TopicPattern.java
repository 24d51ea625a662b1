package io.millrace.cli.common;

import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Chooses topics as Kafka's tools do: by a regular expression for the whole name, in which a comma means "or". */
public final class TopicPattern {
    private TopicPattern() {}

    public static Predicate<String> parse(String text) {
        String expression = text.replace(',', '|').replace(" ", "").replaceAll("^[\"']+|[\"']+$", "");
        try {
            return Pattern.compile(expression).asMatchPredicate();
        } catch (PatternSyntaxException e) {
            throw new CommandFailure("'" + text + "' is not a regular expression: " + e.getDescription());
        }
    }
}
