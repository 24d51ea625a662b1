package io.millrace.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A tool's standard output, in UTF-8. Unlike {@code System.out} it notices a failed write: a closed pipe throws
 * {@link PipeClosed}, and anything else, such as a full disk, fails the command.
 */
public final class Output {
    /** The reader has closed the pipe, as {@code | head} does. The command exits silently with 0. */
    public static final class PipeClosed extends RuntimeException {
        private PipeClosed() {}
    }

    private static final int BUFFER_BYTES = 64 * 1024;
    private static final int FILE_TYPE_BITS = 0xF000;
    private static final int PIPE = 0x1000;
    private static final int SOCKET = 0xC000;

    private static final OutputStream OUT =
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_BYTES);

    private static volatile boolean hasFailed;

    private Output() {}

    /** Writes the line and flushes. */
    public static void println(String line) {
        print(line + "\n");
    }

    /** Writes the text and flushes. */
    public static void print(String text) {
        write(text);
        flush();
    }

    /** Buffers the text until {@link #flush} or the end of the command. */
    public static void write(String text) {
        write(text.getBytes(UTF_8));
    }

    /** Buffers the bytes until {@link #flush} or the end of the command. */
    public static void write(byte[] bytes) {
        Progress.eraseForStdout();
        try {
            OUT.write(bytes);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Does nothing once a write has failed, so that the failure is reported once. */
    public static void flush() {
        if (hasFailed) {
            return;
        }
        Progress.eraseForStdout();
        try {
            OUT.flush();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Whether standard error goes to the same terminal, file or pipe. */
    static boolean isSameAsStderr() {
        try {
            return Files.isSameFile(Path.of("/dev/stdout"), Path.of("/dev/stderr"));
        } catch (IOException e) {
            return false;
        }
    }

    private static RuntimeException failure(IOException cause) {
        hasFailed = true;
        return isPipe(cause)
                ? new PipeClosed()
                : new CommandFailure("Cannot write to standard output: " + cause.getMessage());
    }

    /** Checks the file type first, since the exception's message is localized. */
    private static boolean isPipe(IOException cause) {
        try {
            int type = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode") & FILE_TYPE_BITS;
            return type == PIPE || type == SOCKET;
        } catch (IOException | UnsupportedOperationException e) {
            return String.valueOf(cause.getMessage()).contains("Broken pipe");
        }
    }
}
