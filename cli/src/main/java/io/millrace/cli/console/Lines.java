package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.core.settings.files.TextInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/**
 * Splits input at LF, CRLF or CR. A line holds one byte in each character, so that every locale gives the same bytes and
 * those that are not UTF-8 pass unchanged. Only input that starts with UTF-16's byte order mark is turned into UTF-8.
 */
final class Lines {
    static final int MAX_LINE_LENGTH = 64 << 20;

    private static final int BUFFER_LENGTH = 8 << 10;

    private final InputStream input;
    private final char[] buffer = new char[BUFFER_LENGTH];
    private @Nullable Reader reader;
    private boolean isUtf16;
    private int position;
    private int limit;
    private boolean followsReturn;
    private long number;

    Lines(InputStream input) {
        this.input = input;
    }

    /** The text's UTF-8, in the form of a line. */
    static String bytesOf(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** Returns null at the end of the input. */
    @Nullable
    String next() throws IOException {
        number++;
        var line = new StringBuilder();
        while (position < limit || fill()) {
            if (followsReturn && buffer[position] == '\n') {
                position++;
            }
            int end = position;
            while (end < limit && buffer[end] != '\n' && buffer[end] != '\r') {
                end++;
            }
            if (line.length() + end - position > MAX_LINE_LENGTH) {
                throw new IOException("it is longer than " + MAX_LINE_LENGTH + " bytes");
            }
            line.append(buffer, position, end - position);
            position = end + 1;
            followsReturn = end < limit && buffer[end] == '\r';
            if (end < limit) {
                return finished(line);
            }
        }
        String last = finished(line);
        return last.isEmpty() ? null : last;
    }

    /** The number of the line last read, from 1. */
    long number() {
        return number;
    }

    private boolean fill() throws IOException {
        if (reader == null) {
            reader = open();
        }
        position = 0;
        try {
            // A terminal would wait for more after Ctrl-D.
            limit = limit < 0 ? limit : reader.read(buffer);
        } catch (CharacterCodingException e) {
            throw new IOException("the input starts as UTF-16, but does not go on so", e);
        }
        return limit >= 0;
    }

    private Reader open() throws IOException {
        TextInput text = TextInput.of(input);
        isUtf16 = !text.charset().equals(UTF_8);
        return new InputStreamReader(text.bytes(), (isUtf16 ? text.charset() : ISO_8859_1).newDecoder());
    }

    private String finished(StringBuilder characters) {
        return isUtf16 ? bytesOf(characters.toString()) : characters.toString();
    }
}
