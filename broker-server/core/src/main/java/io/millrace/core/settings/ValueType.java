package io.millrace.core.settings;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The values that a setting takes.
 *
 * @param expectation completes "must be ..." in messages and in the manual
 * @param parser throws IllegalArgumentException for any other text
 */
record ValueType<T>(String expectation, Function<String, T> parser) {
    static final ValueType<String> TEXT = new ValueType<>("text", text -> text);
    static final ValueType<List<String>> LIST = new ValueType<>("a comma-separated list", Text::splitAtCommas);
    static final ValueType<Boolean> BOOLEAN = oneOf("true", "false").map(Boolean::valueOf);
    static final ValueType<Long> ANY_LONG = new ValueType<>("a whole number", Long::valueOf);
    static final ValueType<Double> RATIO = new ValueType<>("", text -> new BigDecimal(text).doubleValue())
            .where("a number from 0 to 1", ratio -> ratio >= 0 && ratio <= 1);

    static ValueType<Integer> intFrom(int min) {
        return intBetween(min, Integer.MAX_VALUE);
    }

    static ValueType<Integer> intBetween(int min, int max) {
        return ANY_LONG.where("a whole number from " + min + " to " + max, value -> value >= min && value <= max)
                .map(Long::intValue);
    }

    static ValueType<Long> longFrom(long min) {
        return ANY_LONG.where("a whole number, at least " + min, value -> value >= min);
    }

    /** Ignores case, and gives the choice as it is spelt here. */
    static ValueType<String> oneOf(String... choices) {
        List<String> known = List.of(choices);
        String allButLast = String.join(", ", known.subList(0, known.size() - 1));
        return new ValueType<>(
                allButLast + " or " + known.get(known.size() - 1),
                text -> known.stream()
                        .filter(text::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(IllegalArgumentException::new));
    }

    ValueType<List<T>> list(String listExpectation) {
        return new ValueType<>(
                listExpectation,
                text -> Text.splitAtCommas(text).stream().map(parser).toList());
    }

    /** Empty text means "not set". */
    ValueType<Optional<T>> optional() {
        return new ValueType<>(
                expectation, text -> text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text)));
    }

    <R> ValueType<R> map(Function<T, R> conversion) {
        return new ValueType<>(expectation, parser.andThen(conversion));
    }

    ValueType<T> where(String narrowerExpectation, Predicate<T> allowed) {
        return new ValueType<>(narrowerExpectation, text -> {
            T value = parser.apply(text);
            if (!allowed.test(value)) {
                throw new IllegalArgumentException();
            }
            return value;
        });
    }

    T parse(String key, String text) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new InvalidSettingException(key + " must be " + expectation + ", not " + Text.quote(text));
        }
    }
}
