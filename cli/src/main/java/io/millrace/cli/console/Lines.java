package io.millrace.cli.console;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Splits input at LF or CRLF without decoding it, so that every locale gives the same bytes. */
final class Lines {
    static final int MAX_LINE_BYTES = 64 << 20;

    private static final int BUFFER_BYTES = 64 << 10;
    private static final ByteString BYTE_ORDER_MARK = ByteString.copyFromUtf8("\uFEFF");

    private final InputStream input;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private int position;
    private int limit;
    private boolean hasEnded;
    private long number;

    Lines(InputStream input) {
        this.input = input;
    }

    /** Returns null at the end of the input. */
    @Nullable
    ByteString next() throws IOException {
        number++;
        ByteString line = ByteString.EMPTY;
        while (position < limit || fill()) {
            int end = position;
            while (end < limit && buffer[end] != '\n') {
                end++;
            }
            line = line.concat(ByteString.copyFrom(buffer, position, end - position));
            if (line.size() > MAX_LINE_BYTES) {
                throw new IOException("it is longer than " + MAX_LINE_BYTES + " bytes");
            }
            position = end + 1;
            if (end < limit) {
                boolean endsWithReturn = !line.isEmpty() && line.byteAt(line.size() - 1) == '\r';
                return withoutMark(endsWithReturn ? line.substring(0, line.size() - 1) : line);
            }
        }
        line = withoutMark(line);
        return line.isEmpty() ? null : line;
    }

    /** The number of the line last read, from 1. */
    long number() {
        return number;
    }

    private boolean fill() throws IOException {
        position = 0;
        // A terminal would wait for more after Ctrl-D.
        limit = hasEnded ? -1 : input.read(buffer);
        hasEnded = limit < 0;
        return !hasEnded;
    }

    private ByteString withoutMark(ByteString line) {
        return number == 1 && line.startsWith(BYTE_ORDER_MARK) ? line.substring(BYTE_ORDER_MARK.size()) : line;
    }
}
