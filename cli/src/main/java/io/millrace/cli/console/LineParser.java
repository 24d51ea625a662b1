package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.PropertyValues;
import io.millrace.client.Header;
import io.millrace.client.producer.ProducerRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns a line into a record: headers, key and value, in that order. Strings here hold one byte in each character, as
 * those of {@link Lines} do.
 */
final class LineParser {
    private final String topic;
    private final boolean parsesKey;
    private final boolean parsesHeaders;
    private final boolean ignoresErrors;
    private final String keySeparator;
    private final String headersDelimiter;
    private final String headersSeparator;
    private final String headerKeySeparator;
    private final @Nullable String nullMarker;

    LineParser(String topic, PropertyValues properties) {
        this.topic = topic;
        parsesKey = properties.flag("parse.key", false);
        parsesHeaders = properties.flag("parse.headers", false);
        ignoresErrors = properties.flag("ignore.error", false);
        keySeparator = separator(properties, "key.separator", "\t");
        headersDelimiter = separator(properties, "headers.delimiter", "\t");
        headersSeparator = separator(properties, "headers.separator", ",");
        headerKeySeparator = separator(properties, "headers.key.separator", ":");
        String marker = properties.find("null.marker");
        nullMarker = marker == null ? null : Lines.bytesOf(marker);
        require(
                !headersDelimiter.equals(headersSeparator)
                        && !headersDelimiter.equals(headerKeySeparator)
                        && !headersSeparator.equals(headerKeySeparator),
                "headers.delimiter, headers.separator and headers.key.separator must all differ");
    }

    ProducerRecord<byte[], byte[]> parse(String line) throws IOException {
        int start = 0;
        List<Header> headers = List.of();
        int headersEnd = parsesHeaders ? find(line, start, headersDelimiter, "headers.delimiter") : -1;
        if (headersEnd >= 0) {
            headers = headersIn(line.substring(0, headersEnd));
            start = headersEnd + headersDelimiter.length();
        }
        byte[] key = null;
        int keyEnd = parsesKey ? find(line, start, keySeparator, "key.separator") : -1;
        if (keyEnd >= 0) {
            key = unlessNull(line.substring(start, keyEnd));
            start = keyEnd + keySeparator.length();
        }
        return new ProducerRecord<>(topic, null, null, key, unlessNull(line.substring(start)), headers);
    }

    @SuppressWarnings("NullAway") // NullAway misses the @Nullable on Header's array, which is in another module.
    private List<Header> headersIn(String text) throws IOException {
        var headers = new ArrayList<Header>();
        if (text.equals(nullMarker)) {
            return headers;
        }
        for (String pair : text.split(Pattern.quote(headersSeparator), -1)) {
            int keyEnd = find(pair, 0, headerKeySeparator, "headers.key.separator");
            String key = keyEnd < 0 ? pair : pair.substring(0, keyEnd);
            if (key.equals(nullMarker)) {
                throw new IOException("a header's key cannot be null");
            }
            headers.add(new Header(
                    textOf(key), keyEnd < 0 ? null : unlessNull(pair.substring(keyEnd + headerKeySeparator.length()))));
        }
        return headers;
    }

    private int find(String text, int from, String separator, String property) throws IOException {
        int at = text.indexOf(separator, from);
        if (at < 0 && !ignoresErrors) {
            throw new IOException("No " + property.replace('.', ' ') + " found. It is "
                    + (separator.equals("\t") ? "a tab" : "'" + textOf(separator) + "'")
                    + "; set " + property + " or ignore.error=true with --reader-property.");
        }
        return at;
    }

    private byte @Nullable [] unlessNull(String field) {
        return field.equals(nullMarker) ? null : field.getBytes(ISO_8859_1);
    }

    private static String separator(PropertyValues properties, String key, String fallback) {
        String separator = properties.text(key, fallback);
        require(!separator.isEmpty(), key + " cannot be empty");
        return Lines.bytesOf(separator);
    }

    private static String textOf(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }
}
