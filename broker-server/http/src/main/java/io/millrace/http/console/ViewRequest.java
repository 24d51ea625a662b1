package io.millrace.http.console;

import com.google.common.primitives.Longs;
import io.millrace.common.Text;
import io.millrace.core.security.Permissions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * A request for one console view. A parameter that is missing or malformed throws {@link BadParameterException}.
 *
 * @param listener the name of the listener that the request came in on
 * @param thread builds the response, which may take too long for a shard
 */
public record ViewRequest(
        Map<String, List<String>> parameters, Permissions permissions, String listener, Executor thread) {
    public static final class BadParameterException extends RuntimeException {
        BadParameterException(String message) {
            super(message);
        }
    }

    List<String> all(String name) {
        return parameters.getOrDefault(name, List.of());
    }

    boolean has(String name) {
        return !all(name).isEmpty();
    }

    String text(String name) {
        if (!has(name)) {
            throw new BadParameterException("The parameter " + name + " is missing.");
        }
        return all(name).get(0);
    }

    /** An absent parameter reads as 0. */
    long number(String name, long max) {
        Long number = has(name) ? Longs.tryParse(text(name)) : Long.valueOf(0);
        if (number == null || number < 0 || number > max) {
            throw new BadParameterException(
                    name + " must be a whole number from 0 to " + max + ", not " + Text.quote(text(name)) + ".");
        }
        return number;
    }

    /** Whether the name holds what the user has typed into the page's search box. */
    boolean matchesSearch(String name) {
        return !has("find")
                || name.toLowerCase(Locale.ROOT).contains(text("find").toLowerCase(Locale.ROOT));
    }
}
