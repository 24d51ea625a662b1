package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** What {@code millrace support-bundle} has written: the text of each file, by its path below the archive's directory. */
public record SupportBundle(Map<String, String> files) {
    public static SupportBundle collect(Scripts scripts, Path archive, Object... options) throws IOException {
        scripts.start(
                        "millrace",
                        Stream.concat(Stream.of("support-bundle --output", archive), Stream.of(options))
                                .toArray())
                .exits(0);
        return read(archive);
    }

    public static SupportBundle read(Path archive) throws IOException {
        var files = new TreeMap<String, String>();
        try (var zip = new ZipFile(archive.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                files.put(
                        entry.getName().substring("millrace-support/".length()),
                        new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
            }
        }
        return new SupportBundle(files);
    }

    public String text(String path) {
        return Objects.requireNonNull(files.get(path), () -> path + " is missing: " + files.get("summary.txt"));
    }
}
