package io.millrace.security;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The settings of a node, a script or a client, with each {@code ${provider:[path:]key}} replaced by what the config
 * provider has for it (KIP-297, KIP-421). As in Kafka, keys and the providers' own settings hold no variables, and a
 * replacement is not searched again.
 */
public final class ResolvedSettings {
    public static final String PROVIDERS = "config.providers";

    private static final Pattern VARIABLE =
            Pattern.compile("\\$\\{(?<provider>[\\w.-]+):(?:(?<path>[^}:]*):)?(?<key>[^}]*)}");
    private static final Set<String> USUAL_PROVIDER_NAMES = Set.of("file", "dir", "directory", "env");

    /** Shorter text is hidden only where it stands as a word, or it would be found inside other words. */
    private static final int MIN_CHARS_INSIDE_A_WORD = 6;

    private final Map<String, ConfigProvider> providers = new TreeMap<>();
    private final Map<String, String> values = new TreeMap<>();
    private final Set<String> keysWithVariables = new TreeSet<>();
    private final Map<String, String> variablesByValue = new HashMap<>();

    /** Reads files. Throws {@link IllegalArgumentException}, which names every setting that cannot be resolved. */
    public ResolvedSettings(Map<String, String> given) {
        split(given.getOrDefault(PROVIDERS, "")).forEach(name -> providers.put(name, new ConfigProvider(name, given)));
        var problems = new TreeMap<String, String>();
        given.forEach((key, text) -> {
            try {
                values.put(key, isProviderKey(key) ? text : resolve(key, text));
            } catch (IllegalArgumentException e) {
                problems.put(key, key + " " + e.getMessage());
            }
        });
        if (!problems.isEmpty()) {
            throw new IllegalArgumentException(
                    String.join("; ", problems.values()).replaceAll("\\p{Cntrl}", " "));
        }
    }

    /** Whether the key declares providers, or configures one. */
    public static boolean isProviderKey(String key) {
        return key.equals(PROVIDERS) || key.startsWith(PROVIDERS + ".");
    }

    public Map<String, String> values() {
        return Collections.unmodifiableMap(values);
    }

    /** The keys that held a variable. */
    public Set<String> resolvedKeys() {
        return Collections.unmodifiableSet(keysWithVariables);
    }

    /** The {@code config.providers.NAME.class} keys that name none of the three providers. No variable uses them. */
    public List<String> unknownProviders() {
        return providers.values().stream()
                .filter(provider -> !provider.isBuiltIn())
                .map(ConfigProvider::classKey)
                .toList();
    }

    /** Whether the text holds what is meant as a variable, and not as a part of a password. */
    public boolean hasVariable(String text) {
        Matcher variable = VARIABLE.matcher(text);
        while (variable.find()) {
            if (isMeantAsVariable(variable, text)) {
                return true;
            }
        }
        return false;
    }

    /** A message about these settings, with each value from a provider replaced by its variable. */
    public String hideIn(String message) {
        if (variablesByValue.isEmpty()) {
            return message;
        }
        String anyValue = variablesByValue.keySet().stream()
                .sorted(Comparator.comparing(String::length).reversed())
                .map(value -> value.length() < MIN_CHARS_INSIDE_A_WORD
                        ? "(?<![\\w.])" + Pattern.quote(value) + "(?![\\w.])"
                        : Pattern.quote(value))
                .collect(Collectors.joining("|"));
        return Pattern.compile(anyValue, Pattern.CASE_INSENSITIVE)
                .matcher(message)
                .replaceAll(found -> Matcher.quoteReplacement(
                        variablesByValue.getOrDefault(found.group().toLowerCase(Locale.ROOT), "[hidden]")));
    }

    static List<String> split(String list) {
        return Stream.of(list.split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    private String resolve(String key, String text) {
        Matcher variable = VARIABLE.matcher(text);
        var resolved = new StringBuilder();
        while (variable.find()) {
            if (isMeantAsVariable(variable, text)) {
                variable.appendReplacement(resolved, Matcher.quoteReplacement(valueOf(variable)));
                keysWithVariables.add(key);
            }
        }
        return variable.appendTail(resolved).toString();
    }

    /** Where no provider is declared, a password may hold {@code ${a:b}} by chance. */
    private boolean isMeantAsVariable(Matcher variable, String text) {
        return !providers.isEmpty()
                || USUAL_PROVIDER_NAMES.contains(variable.group("provider"))
                || variable.group().equals(text.strip());
    }

    private String valueOf(Matcher variable) {
        ConfigProvider provider = providers.get(variable.group("provider"));
        if (provider == null) {
            throw new IllegalArgumentException("has a variable of the provider " + variable.group("provider")
                    + ", which " + PROVIDERS + " does not declare");
        }
        try {
            String value =
                    provider.valueOf(Objects.requireNonNullElse(variable.group("path"), ""), variable.group("key"));
            // A message may show one item of a list, or one line. A small number would match the limits that it names.
            Stream.concat(Stream.of(value), Stream.of(value.split("[,\\r\\n]")))
                    .map(part -> part.strip().toLowerCase(Locale.ROOT))
                    .filter(part -> !part.matches("-?\\d{0,5}"))
                    .forEach(part -> variablesByValue.put(part, variable.group()));
            return value;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("has " + variable.group() + ", but " + e.getMessage());
        }
    }
}
