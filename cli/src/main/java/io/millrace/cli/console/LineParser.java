package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.cli.common.PropertyValues;
import io.millrace.v1.Header;
import io.millrace.v1.NewRecord;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns a line into a record: headers, key and value, in that order. Strings here hold one byte in each character, so
 * that input which is not UTF-8 passes through unchanged.
 */
final class LineParser {
    private final boolean parsesKey;
    private final boolean parsesHeaders;
    private final boolean ignoresErrors;
    private final String keySeparator;
    private final String headersDelimiter;
    private final String headersSeparator;
    private final String headerKeySeparator;
    private final @Nullable String nullMarker;

    LineParser(PropertyValues properties) {
        parsesKey = properties.flag("parse.key", false);
        parsesHeaders = properties.flag("parse.headers", false);
        ignoresErrors = properties.flag("ignore.error", false);
        keySeparator = separator(properties, "key.separator", "\t");
        headersDelimiter = separator(properties, "headers.delimiter", "\t");
        headersSeparator = separator(properties, "headers.separator", ",");
        headerKeySeparator = separator(properties, "headers.key.separator", ":");
        String marker = properties.find("null.marker");
        nullMarker = marker == null ? null : bytesOf(marker);
        require(
                !headersDelimiter.equals(headersSeparator)
                        && !headersDelimiter.equals(headerKeySeparator)
                        && !headersSeparator.equals(headerKeySeparator),
                "headers.delimiter, headers.separator and headers.key.separator must all differ");
    }

    NewRecord.Builder parse(ByteString line) throws IOException {
        var record = NewRecord.newBuilder();
        String rest = line.toString(ISO_8859_1);
        int headersEnd = parsesHeaders ? find(rest, headersDelimiter, "headers delimiter") : -1;
        if (headersEnd >= 0) {
            addHeaders(record, rest.substring(0, headersEnd));
            rest = rest.substring(headersEnd + headersDelimiter.length());
        }
        int keyEnd = parsesKey ? find(rest, keySeparator, "key separator") : -1;
        if (keyEnd >= 0) {
            setUnlessNull(rest.substring(0, keyEnd), record::setKey);
            rest = rest.substring(keyEnd + keySeparator.length());
        }
        setUnlessNull(rest, record::setValue);
        return record;
    }

    private void addHeaders(NewRecord.Builder record, String headers) throws IOException {
        if (headers.equals(nullMarker)) {
            return;
        }
        for (String pair : headers.split(Pattern.quote(headersSeparator), -1)) {
            int keyEnd = find(pair, headerKeySeparator, "header key separator");
            String key = keyEnd < 0 ? pair : pair.substring(0, keyEnd);
            if (key.equals(nullMarker)) {
                throw new IOException("a header's key cannot be null");
            }
            Header.Builder header = record.addHeadersBuilder().setKey(new String(key.getBytes(ISO_8859_1), UTF_8));
            if (keyEnd >= 0) {
                setUnlessNull(pair.substring(keyEnd + headerKeySeparator.length()), header::setValue);
            }
        }
    }

    private int find(String text, String separator, String role) throws IOException {
        int at = text.indexOf(separator);
        if (at < 0 && !ignoresErrors) {
            throw new IOException("No " + role + " found");
        }
        return at;
    }

    private void setUnlessNull(String field, Consumer<ByteString> setter) {
        if (!field.equals(nullMarker)) {
            setter.accept(ByteString.copyFrom(field, ISO_8859_1));
        }
    }

    private static String separator(PropertyValues properties, String key, String fallback) {
        String separator = properties.text(key, fallback);
        require(!separator.isEmpty(), key + " cannot be empty");
        return bytesOf(separator);
    }

    private static String bytesOf(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }
}
