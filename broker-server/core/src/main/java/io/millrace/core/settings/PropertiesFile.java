package io.millrace.core.settings;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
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
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw unreadable(file, "it is larger than " + MAX_BYTES + " bytes");
            }
            return parse(file, new String(bytes, startsWithUtf16Mark(bytes) ? UTF_16 : UTF_8));
        } catch (NoSuchFileException e) {
            throw unreadable(file, "there is no such file");
        } catch (AccessDeniedException e) {
            throw unreadable(file, "permission denied");
        } catch (IOException e) {
            throw unreadable(file, String.valueOf(e.getMessage()));
        }
    }

    private static Map<String, String> parse(Path file, String text) throws IOException {
        if (text.indexOf(0) >= 0) {
            throw unreadable(file, "it is not UTF-8 text");
        }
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

    /** Done before parsing, so that a blank after a backslash still continues the line. */
    private static String tidy(String line) {
        return Text.strip(line).replace(NO_BREAK_SPACE, ' ');
    }

    private static boolean startsWithUtf16Mark(byte[] bytes) {
        int mark = bytes.length < 2 ? 0 : (bytes[0] & 0xFF) << 8 | (bytes[1] & 0xFF);
        return mark == 0xFEFF || mark == 0xFFFE;
    }

    private static InvalidSettingException unreadable(Path file, String reason) {
        return new InvalidSettingException("Cannot read the settings in " + file + ": " + reason);
    }
}
