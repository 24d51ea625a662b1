package io.millrace.core.settings.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Text from a file, a pipe or a terminal.
 *
 * @param bytes the input without its byte order mark
 * @param charset the one that the mark names; UTF-8 if there is no mark
 */
public record TextInput(InputStream bytes, Charset charset) {
    private static final int LONGEST_MARK_BYTES = 4;

    /** Waits for the first bytes of the input, but never for more than its first line. */
    public static TextInput of(InputStream input) throws IOException {
        // BOMInputStream blocks until it has as many bytes as its longest mark, which would hold back a short line that
        // someone has typed. No mark contains a line break.
        var head = new ByteArrayOutputStream();
        int last = 0;
        while (head.size() < LONGEST_MARK_BYTES && last != '\n' && last != '\r' && (last = input.read()) >= 0) {
            head.write(last);
        }
        try (BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(new ByteArrayInputStream(head.toByteArray()))
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        // A marked UTF-8 file that was converted to UTF-16 has the mark twice.
                        new ByteOrderMark("UTF-16LE", 0xFF, 0xFE, 0xFF, 0xFE),
                        new ByteOrderMark("UTF-16BE", 0xFE, 0xFF, 0xFE, 0xFF))
                .get()) {
            InputStream start = new ByteArrayInputStream(marked.readAllBytes());
            // After Ctrl-D, another read from a terminal would wait again.
            return new TextInput(
                    last < 0 ? start : new SequenceInputStream(start, input),
                    marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : UTF_8);
        }
    }
}
