package io.millrace.cli.server;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.core.settings.types.InvalidSettingException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What {@code server start} records so that {@code server stop} finds that very process: a file named PID.pid. */
record PidFile(Path path, long pid, String identity, String nodeId, String roles) {
    private static final String VERSION = "1";

    /** The directory of pid files, which the launcher script chooses. */
    static Path directory() {
        return Path.of(System.getProperty("millrace.pid.dir", "run"));
    }

    /** Records this process until it exits. */
    static void record(NodeConfig config) throws IOException {
        Files.createDirectories(directory());
        findRunning();
        ofThisProcess(config).write();
    }

    private static PidFile ofThisProcess(NodeConfig config) {
        long pid = ProcessHandle.current().pid();
        var roles = new ArrayList<String>();
        if (config.isBroker()) {
            roles.add("broker");
        }
        if (config.isController()) {
            roles.add("controller");
        }
        return new PidFile(
                directory().resolve(pid + ".pid"),
                pid,
                ProcessIdentity.of(pid).orElse("unknown"),
                String.valueOf(config.nodeId()),
                String.join(",", roles));
    }

    /** Also deletes the files that killed processes have left. */
    static List<PidFile> findRunning() throws IOException {
        var running = new ArrayList<PidFile>();
        if (!Files.isDirectory(directory())) {
            return running;
        }
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory(), "*.pid")) {
            for (Path file : files) {
                try {
                    PidFile found = read(file);
                    if (found.isRunning()) {
                        running.add(found);
                    } else {
                        Files.deleteIfExists(file);
                    }
                } catch (IOException | InvalidSettingException e) {
                    // A file that has gone meanwhile belonged to a node that has just stopped.
                    if (Files.exists(file)) {
                        System.err.println("Warning: skipping " + file + ": " + e.getMessage());
                    }
                }
            }
        }
        return running;
    }

    private void write() throws IOException {
        List<String> lines = List.of(
                "version=" + VERSION, "pid=" + pid, "identity=" + identity, "node.id=" + nodeId, "roles=" + roles);
        Files.move(Files.write(path.resolveSibling(pid + ".tmp"), lines), path, ATOMIC_MOVE);
        path.toFile().deleteOnExit();
    }

    boolean isRunning() {
        return ProcessIdentity.of(pid).filter(identity::equals).isPresent();
    }

    private static PidFile read(Path file) throws IOException {
        Map<String, String> fields = PropertiesFile.read(file);
        String version = fields.getOrDefault("version", "none");
        String pid = fields.getOrDefault("pid", "");
        if (!version.equals(VERSION) || !pid.matches("\\d{1,18}")) {
            throw new IOException("it is not a pid file of version " + VERSION + " (its version is " + version + ")");
        }
        return new PidFile(
                file,
                Long.parseLong(pid),
                fields.getOrDefault("identity", ""),
                fields.getOrDefault("node.id", ""),
                fields.getOrDefault("roles", ""));
    }
}
