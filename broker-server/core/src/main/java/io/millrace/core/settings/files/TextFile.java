package io.millrace.core.settings.files;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a small file that a person has saved: UTF-8, or UTF-16 with a byte order mark, as PowerShell writes. */
public final class TextFile {
    private TextFile() {}

    /**
     * Drops a byte order mark. An exception's message is only the reason, so that callers can put the file name before
     * it.
     */
    public static String read(Path file, int maxBytes) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            TextInput input = TextInput.of(in);
            byte[] bytes = input.bytes().readNBytes(maxBytes + 1);
            if (bytes.length > maxBytes) {
                throw new IOException("it is larger than " + maxBytes + " bytes");
            }
            String text = new String(bytes, input.charset());
            if (text.indexOf(0) >= 0) {
                throw new IOException("it is not UTF-8 text");
            }
            return text;
        } catch (NoSuchFileException e) {
            throw new IOException("there is no such file", e);
        } catch (AccessDeniedException e) {
            throw new IOException("permission denied", e);
        }
    }
}
