package io.millrace.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The release of Millrace that is running. */
public final class Release {
    private static final String VERSION = readVersion();

    private Release() {}

    /** The project's version, such as {@code 1.4.2}. */
    public static String version() {
        return VERSION;
    }

    /** The build writes a resource, since a jar's manifest is lost when a program that embeds a node repackages it. */
    private static String readVersion() {
        try (InputStream file = Release.class.getResourceAsStream("version.txt")) {
            Objects.requireNonNull(file, "io/millrace/common/version.txt is not on the class path");
            return new String(file.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
