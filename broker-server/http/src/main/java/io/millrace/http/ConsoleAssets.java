package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;

import io.netty.handler.codec.http.FullHttpResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The console's own files, from the jar. */
final class ConsoleAssets {
    /** A name has only the dot before its extension, so it cannot leave the directory through "..". */
    private static final Pattern NAME = Pattern.compile("[a-z][a-z/-]*\\.(html|js|css|svg)");

    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private ConsoleAssets() {}

    /** Reads from the jar, which blocks. */
    static FullHttpResponse named(String name) {
        Matcher parts = NAME.matcher(name);
        try (InputStream in = parts.matches() ? ConsoleAssets.class.getResourceAsStream("/console/" + name) : null) {
            return in == null
                    ? HttpResponses.text(NOT_FOUND, "No such file")
                    : HttpResponses.of(OK, TYPES.get(parts.group(1)) + "; charset=utf-8", in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
