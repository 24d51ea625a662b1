package io.millrace.system.cluster;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.ChildJvm;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;

/** A class-data archive, made once for each build, which halves the work of starting a node. */
final class NodeArchive {
    private static final Path LIBS =
            Path.of("../deploy/target/millrace/libs").toAbsolutePath().normalize();

    /** Relative, since the scripts split JVM options at blanks. */
    private static final Path ARCHIVE = Path.of("target/node-classes.jsa");

    private NodeArchive() {}

    static synchronized String jvmOption() throws IOException {
        // Tests in another JVM may be making it.
        try (var lock = FileChannel.open(ARCHIVE.resolveSibling("node-classes.lock"), CREATE, WRITE)) {
            lock.lock();
            long madeMs = ARCHIVE.toFile().lastModified();
            if (Folders.filesEndingIn(".jar", LIBS).stream()
                    .anyMatch(jar -> jar.toFile().lastModified() > madeMs)) {
                make(Files.createTempDirectory(ARCHIVE.getParent(), "node-classes"));
            }
        } catch (Exception e) {
            throw new IOException("Cannot make " + ARCHIVE, e);
        }
        return "-XX:SharedArchiveFile=" + ARCHIVE;
    }

    private static void make(Path folder) throws Exception {
        Path list = folder.resolve("classes");
        try (var node = new ProcessCluster(folder.toAbsolutePath(), 1, Map.of());
                var clients = new Clients(node.layout.bootstrapServers())) {
            node.start(1, "-XX:DumpLoadedClassList=" + list);
            clients.createTopic("t", Map.of(), List.of(List.of(1)));
            clients.write("t", 0, List.of("x"));
            clients.read("t", 0);
            node.stop(1);
        }
        Path made = folder.resolve("archive");
        ChildJvm.Result dump = ChildJvm.run(
                LIBS + "/*",
                folder.resolve("output"),
                List.of(
                        "-XX:+UseSerialGC",
                        "--enable-native-access=ALL-UNNAMED",
                        "-Xshare:dump",
                        "-XX:SharedClassListFile=" + list,
                        "-XX:SharedArchiveFile=" + made));
        assertThat(dump.exitCode()).as(dump.output()).isZero();
        Files.move(made, ARCHIVE, StandardCopyOption.ATOMIC_MOVE);
        Folders.delete(folder);
    }
}
