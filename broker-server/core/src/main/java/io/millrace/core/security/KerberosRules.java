package io.millrace.core.security;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Text;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a Kerberos principal into a user's name, by the first of {@code sasl.kerberos.principal.to.local.rules} that fits. */
final class KerberosRules {
    private static final Pattern RULE = Pattern.compile(
            "RULE:\\[(?<parts>\\d{1,4}):(?<format>[^]]*)](?:\\((?<filter>.*?)\\))?(?:s/(?<from>[^/]*)/(?<to>[^/]*)/(?<all>g)?)?/?(?<case>[LU])?");
    private static final Pattern PRINCIPAL = Pattern.compile("([^/@]+(?:/[^/@]+)*)@([^/@]+)");
    private static final Pattern PARAMETER = Pattern.compile("\\$(\\d{0,4})");

    private interface Rule {
        /** @param parameters the realm, and then the parts of the name */
        @Nullable
        String apply(List<String> parameters);
    }

    private final List<Rule> rules;

    /** Throws {@link IllegalArgumentException} if a rule is malformed. */
    KerberosRules(List<String> texts, @Nullable String defaultRealm) {
        Rule ofDefaultRealm = parameters -> parameters.get(0).equals(defaultRealm) ? parameters.get(1) : null;
        rules = texts.stream()
                .map(text -> text.equals("DEFAULT") ? ofDefaultRealm : parse(text))
                .toList();
    }

    /** Null if no rule fits, or the first that does leaves a {@code /} or {@code @} in the name, which Kafka refuses too. */
    @Nullable
    String userOf(String principal) {
        Matcher name = PRINCIPAL.matcher(principal);
        if (!name.matches()) {
            return null;
        }
        List<String> parameters = Stream.concat(
                        Stream.of(name.group(2)), Stream.of(name.group(1).split("/")))
                .toList();
        return rules.stream()
                .flatMap(rule -> Stream.ofNullable(rule.apply(parameters)))
                .findFirst()
                .filter(user -> user.matches("[^/@]+"))
                .orElse(null);
    }

    private static Rule parse(String text) {
        Matcher rule = RULE.matcher(text);
        if (!rule.matches()) {
            throw new IllegalArgumentException(
                    "must be a list of RULE:[n:format](pattern)s/from/to/ and DEFAULT, not " + Text.quote(text));
        }
        int parts = Integer.parseInt(rule.group("parts"));
        String format = rule.group("format");
        if (PARAMETER
                .matcher(format)
                .results()
                .anyMatch(found -> found.group(1).isEmpty() || Integer.parseInt(found.group(1)) > parts)) {
            throw new IllegalArgumentException(
                    "has a format that refers to no part of the principal: " + Text.quote(text));
        }
        Pattern filter = Pattern.compile(requireNonNullElse(rule.group("filter"), ".*"));
        UnaryOperator<String> substitution = substitutionOf(rule);
        String letterCase = requireNonNullElse(rule.group("case"), "");
        return parameters -> {
            if (parameters.size() != parts + 1) {
                return null;
            }
            String base = PARAMETER
                    .matcher(format)
                    .replaceAll(found -> Matcher.quoteReplacement(parameters.get(Integer.parseInt(found.group(1)))));
            return filter.matcher(base).matches() ? PrincipalRules.inCase(substitution.apply(base), letterCase) : null;
        };
    }

    private static UnaryOperator<String> substitutionOf(Matcher rule) {
        if (rule.group("from") == null) {
            return UnaryOperator.identity();
        }
        Pattern from = Pattern.compile(rule.group("from"));
        String to = PrincipalRules.safeReplacement(from, rule.group("to"));
        return rule.group("all") == null
                ? name -> from.matcher(name).replaceFirst(to)
                : name -> from.matcher(name).replaceAll(to);
    }
}
