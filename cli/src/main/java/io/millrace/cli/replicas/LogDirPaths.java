package io.millrace.cli.replicas;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.Text;
import io.millrace.v1.LogDir;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Matches a path that a user wrote with a broker's log directories. */
public final class LogDirPaths {
    private LogDirPaths() {}

    public static String normalize(String path) {
        return Path.of(path).normalize().toString();
    }

    public static LogDir find(List<LogDir> directories, int brokerId, String path) {
        return directories.stream()
                .filter(directory -> directory.getPath().equals(normalize(path)))
                .findFirst()
                .orElseThrow(() -> new CommandFailure(
                        "Broker " + brokerId + " has no log directory " + Text.quote(path) + "; it has "
                                + directories.stream().map(LogDir::getPath).collect(Collectors.joining(", "))));
    }
}
