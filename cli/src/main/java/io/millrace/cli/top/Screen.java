package io.millrace.cli.top;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.Output;
import io.millrace.cli.common.Terminal;
import io.millrace.cli.top.TopTables.Line;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The terminal's alternate screen, redrawn in place. Closing it, or a signal that ends the JVM, brings back what the
 * terminal showed before. Java has no API for a terminal's size and modes, so it runs {@code stty}.
 */
final class Screen implements AutoCloseable {
    /** The alternate screen, without a cursor and without wrapping, since a character may be two columns wide. */
    private static final String ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l";

    private static final String LEAVE = "\u001b[?7h\u001b[?25h\u001b[?1049l";
    private static final String GO_TO_ROW = "\u001b[%s;1H";
    private static final String ERASE_REST_OF_LINE = "\u001b[K";
    private static final String INVERSE = "\u001b[7m";
    private static final String NORMAL = "\u001b[m";
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d*) ([1-9]\\d*)");
    private static final int DEFAULT_ROWS = 24;
    private static final int DEFAULT_COLUMNS = 80;
    private static final long KEY_POLL_MS = 100;

    /** Empty if keys are not read. */
    private final String savedModes = Terminal.isStdin() ? stty("-g") : "";

    private boolean isClosed;

    private Screen() {}

    static boolean isAvailable() {
        return Terminal.isStdout() && !"dumb".equals(System.getenv("TERM"));
    }

    static Screen open() {
        var screen = new Screen();
        Runtime.getRuntime().addShutdownHook(new Thread(screen::close, "restore-terminal"));
        screen.enter();
        return screen;
    }

    private synchronized void enter() {
        if (!isClosed) {
            if (!savedModes.isEmpty()) {
                // Ctrl-Z is off, since it would leave the shell on this screen.
                stty("-icanon", "-echo", "susp", "undef");
            }
            Output.print(ENTER);
        }
    }

    /** Draws the lines that are given for the terminal's present number of rows. */
    synchronized void draw(IntFunction<List<Line>> linesForRows) {
        if (isClosed) {
            return;
        }
        Matcher size = SIZE.matcher(stty("size"));
        int rows = size.matches() ? Integer.parseInt(size.group(1)) : DEFAULT_ROWS;
        int columns = size.matches() ? Integer.parseInt(size.group(2)) : DEFAULT_COLUMNS;
        List<Line> lines = linesForRows.apply(rows);
        var frame = new StringBuilder();
        for (int row = 0; row < rows; row++) {
            frame.append(GO_TO_ROW.formatted(row + 1)).append(ERASE_REST_OF_LINE);
            if (row < lines.size()) {
                Line line = lines.get(row);
                String text = cut(line.text(), columns);
                frame.append(line.isHeading() ? INVERSE + text + " ".repeat(columns - text.length()) + NORMAL : text);
            }
        }
        Output.print(frame.toString());
    }

    /** Marks a cut, so that part of a name does not pass for all of it. */
    private static String cut(String text, int columns) {
        return text.codePointCount(0, text.length()) <= columns
                ? text
                : text.substring(0, text.offsetByCodePoints(0, columns - 1)) + ">";
    }

    /** Waits so long, and returns true as soon as the user presses q. */
    boolean awaitQuit(long waitMs) throws IOException, InterruptedException {
        for (long leftMs = waitMs; ; leftMs -= KEY_POLL_MS) {
            while (!savedModes.isEmpty() && System.in.available() > 0) {
                if (System.in.read() == 'q') {
                    return true;
                }
            }
            if (leftMs <= 0) {
                return false;
            }
            Thread.sleep(Math.min(leftMs, KEY_POLL_MS));
        }
    }

    @Override
    public synchronized void close() {
        if (!isClosed) {
            isClosed = true;
            if (!savedModes.isEmpty()) {
                stty(savedModes);
            }
            Output.print(LEAVE);
        }
    }

    /** Returns what it prints, which is nothing if it fails or is not installed. */
    private static String stty(String... arguments) {
        var command = new ArrayList<>(List.of("stty"));
        command.addAll(List.of(arguments));
        try {
            Process process = new ProcessBuilder(command)
                    .redirectInput(new File("/dev/tty"))
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try (var output = process.getInputStream()) {
                return new String(output.readAllBytes(), UTF_8).strip();
            }
        } catch (IOException e) {
            return "";
        }
    }
}
