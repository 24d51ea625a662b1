package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ServerScriptsTest extends ScriptFixture {
    private static final int CANNOT_START = 78;
    private static final String START = "kafka-server-start.sh";
    private static final String STOP = "kafka-server-stop.sh";
    private static final String STORAGE = "kafka-storage.sh";

    private final int port = FreePorts.next();

    private Path config;

    /** The shipped example, with the test's own ports and directory. */
    @BeforeEach
    void writeSettings() throws IOException {
        config = Files.writeString(
                directory.resolve("my server.properties"),
                Files.readString(Scripts.BIN.resolveSibling("config/server.properties"))
                        .replace(":9092", ":" + port)
                        .replace(":9093", ":" + FreePorts.next())
                        .replace("data/combined-logs", directory + "/my data"));
    }

    @Test
    void formattingHappensOnceAndIsNeededFirst() throws IOException {
        assertThat(scripts.start(START, config).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("kafka-storage.sh format");
        String id = scripts.start(STORAGE, "random-uuid").exits(0).out().strip();
        assertThat(id).matches("\\w[\\w-]{21}");

        scripts.start(STORAGE, "format --standalone --release-version 4.4 -t", id, "-c", config)
                .exits(0);

        assertThat(scripts.start(STORAGE, "format --standalone -t other -c", config)
                        .exits(1)
                        .err())
                .contains("already formatted");
        scripts.start(STORAGE, "format --standalone --ignore-formatted -t", id, "-c", config)
                .exits(0);
        assertThat(scripts.start(STORAGE, "info -c", config).exits(0).out()).contains("cluster.id=" + id, "node.id=1");
    }

    @Test
    void aNodeHoldsItsDataAloneAndStopsWithZero() throws IOException {
        format();
        Run node =
                scripts.start(START, config, "--override log.retention.huors=1").awaitOutput("is ready");
        assertThat(node.process().info().command().orElseThrow()).endsWith("/java");
        assertThat(node.err()).contains("log.retention.huors");

        String otherPorts = "--override listeners=PLAINTEXT://localhost:" + FreePorts.next()
                + ",CONTROLLER://localhost:" + FreePorts.next();
        assertThat(scripts.start(START, config, otherPorts).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("my data");
        scripts.start(STOP, "--node-id 2").exits(1);
        assertThat(node.process().isAlive()).isTrue();

        scripts.start(STOP).exits(0);
        assertThat(node.exits(0).out()).isEmpty();
        assertThat(scripts.pidDirectory()).isEmptyDirectory();
    }

    @Test
    void sigtermBeforeTheNodeIsReadyExitsWithZero() throws IOException {
        Files.writeString(
                config,
                "process.roles=broker\nnode.id=2\nlisteners=PLAINTEXT://localhost:" + port + "\n",
                StandardOpenOption.APPEND);
        scripts.start(STORAGE, "format -t cluster -c", config).exits(0);
        Run node = scripts.start(START, config);
        await().atMost(Scripts.TIMEOUT).ignoreExceptions().untilAsserted(() -> new Socket("localhost", port).close());

        assertThat(node.terminate().exits(0).err()).doesNotContain("is ready");
    }

    @Test
    void aStartThatCannotWorkSaysWhyInOneLine() throws IOException {
        format();
        assertThat(scripts.start(START, config, "--override num.partitions=three")
                        .exits(CANNOT_START)
                        .err())
                .hasLineCount(1)
                .contains("num.partitions");
        assertThat(scripts.start(START, "absent.properties").exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("absent.properties");
        try (var busy = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            assertThat(scripts.start(START, "-daemon", config)
                            .exits(CANNOT_START)
                            .err())
                    .hasLineCount(1)
                    .contains(":" + busy.getLocalPort(), "choose another");
        }
    }

    @Test
    void anOldJavaIsNamedWithTheFix() throws IOException {
        Path java = Files.createDirectories(directory.resolve("jre/bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n");
        assertThat(java.toFile().setExecutable(true)).isTrue();
        scripts.environment.put("JAVA_HOME", directory.resolve("jre").toString());
        assertThat(scripts.start(START, config).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("1.8.0_402", "install Java 17");

        Files.writeString(directory.resolve("jre/release"), "JAVA_VERSION=\"11.0.22\"\n");
        assertThat(scripts.start(STORAGE, "random-uuid").exits(1).err())
                .hasLineCount(1)
                .contains("11.0.22", "install Java 17");
    }

    @Test
    void aDaemonOutlivesItsScriptAndLogsToAFile() throws IOException {
        format();
        scripts.start(START, "-daemon", config).exits(0);
        long pid = Long.parseLong(pidFiles().get(0).getFileName().toString().replace(".pid", ""));
        ProcessHandle.of(pid).ifPresent(scripts::killAtEnd);

        scripts.start("kafka-topics.sh", "--bootstrap-server localhost:" + port, "--create --topic t")
                .exits(0);
        scripts.start(STOP).exits(0);

        assertThat(directory.resolve("logs/server-1.log")).content().contains("is ready", "has stopped");
        assertThat(scripts.start(STOP).exits(1).err()).contains("No server to stop");
    }

    @Test
    void aPidThatHasGoneToAnotherProcessIsLeftAlone() throws IOException {
        format();
        Run killed = scripts.start(START, config);
        await().atMost(Scripts.TIMEOUT)
                .until(() -> Files.exists(
                        scripts.pidDirectory().resolve(killed.process().pid() + ".pid")));
        killed.process().destroyForcibly().onExit().join();
        Process bystander = new ProcessBuilder("cat").start();
        scripts.killAtEnd(bystander.toHandle());
        Path pidFile = pidFiles().get(0);
        Files.writeString(
                pidFile,
                Files.readString(pidFile).replace("pid=" + killed.process().pid(), "pid=" + bystander.pid()));

        scripts.start(STOP).exits(1);

        assertThat(bystander.isAlive()).isTrue();
        assertThat(pidFile).doesNotExist();
    }

    @Test
    void scriptsWorkThroughLinksAndTakeJvmOptions() throws IOException {
        Path link = Files.createSymbolicLink(directory.resolve("linked"), Scripts.BIN.resolve(STORAGE));
        scripts.environment.put("KAFKA_HEAP_OPTS", "-Xmx77m");
        scripts.environment.put("KAFKA_OPTS", "-XX:+UseG1GC -XshowSettings:vm");
        assertThat(scripts.start(link.toString(), "random-uuid").exits(0).err())
                .containsPattern("Max. Heap Size: 7[78]");

        scripts.environment.put("JAVA_HOME", directory.toString());
        assertThat(scripts.start(STORAGE, "random-uuid").exits(1).err())
                .hasLineCount(1)
                .contains("JAVA_HOME");
    }

    @Test
    void aDirectoryMayHaveAnyLettersInTheCLocale() throws IOException {
        Files.writeString(config, "log.dirs=数据\n", StandardOpenOption.APPEND);
        format();
        // This JVM may be unable to encode the directory's name, so a shell looks for it, and removes it.
        Path check = Files.writeString(directory.resolve("check.sh"), "test -f 数据/meta.properties && rm -r 数据");
        scripts.start("/bin/sh", check).exits(0);
    }

    private void format() throws IOException {
        scripts.start(STORAGE, "format --standalone -t cluster -c", config).exits(0);
    }

    private List<Path> pidFiles() throws IOException {
        try (Stream<Path> files = Files.list(scripts.pidDirectory())) {
            return files.toList();
        }
    }
}
