package io.millrace.core.settings.types;

import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry.DataType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The values that a setting takes.
 *
 * @param kind what clients are told that it is
 * @param expectation completes "must be ..." in messages and in the manual
 * @param parser throws IllegalArgumentException for any other text
 */
public record ValueType<T>(DataType kind, String expectation, Function<String, T> parser) {
    public static final ValueType<String> TEXT = new ValueType<>(DataType.STRING, "text", text -> text);
    /** Accepts any text, since an error message would show the secret. */
    public static final ValueType<String> SECRET = TEXT.shownAs(DataType.PASSWORD);

    public static final ValueType<List<String>> LIST =
            new ValueType<>(DataType.LIST, "a comma-separated list", Text::splitAtCommas);
    public static final ValueType<Boolean> BOOLEAN =
            oneOf("true", "false").map(Boolean::valueOf).shownAs(DataType.BOOLEAN);
    public static final ValueType<Long> ANY_LONG = new ValueType<>(DataType.LONG, "a whole number", Long::valueOf);
    public static final ValueType<Double> NUMBER =
            new ValueType<>(DataType.DOUBLE, "a number", text -> new BigDecimal(text).doubleValue());
    public static final ValueType<Double> RATIO =
            NUMBER.where("a number from 0 to 1", ratio -> ratio >= 0 && ratio <= 1);

    public static ValueType<Integer> intFrom(int min) {
        return intBetween(min, Integer.MAX_VALUE);
    }

    public static ValueType<Integer> intBetween(int min, int max) {
        return ANY_LONG.where("a whole number from " + min + " to " + max, value -> value >= min && value <= max)
                .map(Long::intValue)
                .shownAs(DataType.INT);
    }

    public static ValueType<Long> longFrom(long min) {
        return ANY_LONG.where("a whole number, at least " + min, value -> value >= min);
    }

    /** Ignores case, and gives the choice as it is spelt here. */
    public static ValueType<String> oneOf(String... choices) {
        List<String> known = List.of(choices);
        String allButLast = String.join(", ", known.subList(0, known.size() - 1));
        return new ValueType<>(
                DataType.STRING,
                allButLast + " or " + known.get(known.size() - 1),
                text -> known.stream()
                        .filter(text::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(IllegalArgumentException::new));
    }

    public ValueType<List<T>> list(String listExpectation) {
        return new ValueType<>(
                DataType.LIST,
                listExpectation,
                text -> Text.splitAtCommas(text).stream().map(parser).toList());
    }

    /** Empty text means "not set". */
    public ValueType<Optional<T>> optional() {
        return new ValueType<>(
                kind, expectation, text -> text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text)));
    }

    <R> ValueType<R> map(Function<T, R> conversion) {
        return new ValueType<>(kind, expectation, parser.andThen(conversion));
    }

    public ValueType<T> where(String narrowerExpectation, Predicate<T> allowed) {
        return new ValueType<>(kind, narrowerExpectation, text -> {
            T value = parser.apply(text);
            if (!allowed.test(value)) {
                throw new IllegalArgumentException();
            }
            return value;
        });
    }

    public ValueType<T> shownAs(DataType otherKind) {
        return new ValueType<>(otherKind, expectation, parser);
    }

    /** Checks a plain value or a list of them, and spells it the one way in which it is stored and shown. Pairs stay as given. */
    public String normalise(String key, String text) {
        T value = parse(key, text);
        if (value instanceof Map) {
            return text;
        }
        return value instanceof List<?> items
                ? String.join(
                        ",", items.stream().map(String::valueOf).distinct().toList())
                : String.valueOf(value);
    }

    public T parse(String key, String text) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new InvalidSettingException(key + " must be " + expectation + ", not " + Text.quote(text));
        }
    }
}
