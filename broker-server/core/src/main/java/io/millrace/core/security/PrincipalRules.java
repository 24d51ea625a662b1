package io.millrace.core.security;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Turns a certificate's subject into a user's name, by the first of {@code ssl.principal.mapping.rules} that fits. */
final class PrincipalRules {
    private static final String PART = "((?:\\\\.|[^\\\\/])*+)";
    private static final Pattern RULE =
            Pattern.compile("\\s*(?:DEFAULT|RULE:" + PART + "/" + PART + "/([LU]?))\\s*(?:,\\s*|$)");
    private static final Pattern ESCAPE_OR_GROUP = Pattern.compile("\\\\.|\\$(\\d?)");

    private record Rule(Pattern pattern, String replacement, String letterCase) {}

    private final List<Rule> rules = new ArrayList<>();

    /** Throws {@link IllegalArgumentException} if the text is malformed. */
    PrincipalRules(String text) {
        Matcher next = RULE.matcher(text.isBlank() ? "DEFAULT" : text);
        while (next.regionStart() < next.regionEnd()) {
            if (!next.lookingAt()) {
                throw new IllegalArgumentException("must be a list of RULE:pattern/replacement/ and DEFAULT");
            }
            rules.add(
                    next.group(1) == null
                            ? rule("(?s)(.*)", "$1", "")
                            : rule(next.group(1), next.group(2), next.group(3)));
            next.region(next.end(), next.regionEnd());
        }
    }

    /** Null if no rule fits. */
    @Nullable
    String userOf(String subject) {
        for (Rule rule : rules) {
            Matcher match = rule.pattern().matcher(subject);
            if (match.matches()) {
                var name = new StringBuilder();
                match.appendReplacement(name, rule.replacement());
                return inCase(name.toString(), rule.letterCase());
            }
        }
        return null;
    }

    private static Rule rule(String regex, String replacement, String letterCase) {
        Pattern pattern;
        try {
            pattern = Pattern.compile(regex);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("has a malformed pattern: " + e.getDescription(), e);
        }
        return new Rule(pattern, safeReplacement(pattern, replacement), letterCase);
    }

    /** {@code letterCase} is a rule's last letter: L, U or none. */
    static String inCase(String name, String letterCase) {
        return switch (letterCase) {
            case "L" -> name.toLowerCase(Locale.ROOT);
            case "U" -> name.toUpperCase(Locale.ROOT);
            default -> name;
        };
    }

    /** As in Kafka, a dollar sign that refers to no group is literal. */
    static String safeReplacement(Pattern pattern, String replacement) {
        int groups = pattern.matcher("").groupCount();
        return ESCAPE_OR_GROUP.matcher(replacement).replaceAll(found -> {
            String digit = found.group(1);
            boolean isStray = digit != null && (digit.isEmpty() || Integer.parseInt(digit) > groups);
            return Matcher.quoteReplacement((isStray ? "\\" : "") + found.group());
        });
    }
}
