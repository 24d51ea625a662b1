package io.millrace.core.settings.files;

import static java.util.stream.Collectors.joining;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** Reads a properties file the way its author sees it in an editor. */
public final class PropertiesFile {
    private static final int MAX_BYTES = 1024 * 1024;
    private static final char UNDECODABLE = '\uFFFD';
    private static final char NO_BREAK_SPACE = '\u00A0';

    private PropertiesFile() {}

    /** Throws {@link InvalidSettingException} if the file cannot be read. */
    public static Map<String, String> read(Path file) {
        try {
            return parse(file, TextFile.read(file, MAX_BYTES));
        } catch (IOException e) {
            throw unreadable(file, String.valueOf(e.getMessage()));
        }
    }

    private static Map<String, String> parse(Path file, String text) throws IOException {
        var properties = new Properties();
        try {
            properties.load(
                    new StringReader(text.lines().map(PropertiesFile::tidy).collect(joining("\n"))));
        } catch (IllegalArgumentException e) {
            throw unreadable(file, "a \\u is not followed by four hex digits; write a backslash as \\\\");
        }
        var settings = new TreeMap<String, String>();
        for (String key : properties.stringPropertyNames()) {
            String value = properties.getProperty(key);
            // Another encoding does no harm in a comment, but would silently change a path or a name.
            if ((key + value).indexOf(UNDECODABLE) >= 0) {
                throw unreadable(file, Text.printable(key) + " is not UTF-8; save the file as UTF-8");
            }
            settings.put(Text.strip(key), Text.strip(value));
        }
        return settings;
    }

    /** Runs before parsing, so that a backslash followed by whitespace still continues the line. */
    private static String tidy(String line) {
        return Text.strip(line).replace(NO_BREAK_SPACE, ' ');
    }

    private static InvalidSettingException unreadable(Path file, String reason) {
        return new InvalidSettingException("Cannot read the settings in " + file + ": " + reason);
    }
}
