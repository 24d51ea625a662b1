package io.millrace.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs two nodes and the common tools for a moment, and lists the classes that they load. From that list the launcher
 * makes a class-data archive for whichever JVM it finds.
 */
public final class TrainingRun {
    private static final int TIMEOUT_SECONDS = 120;
    private static final int POLL_MS = 50;
    private static final int FIRST_PORT = 7000;
    private static final int END_PORT = 8000;
    private static final int PORT_ATTEMPTS = 100;

    /** Classes that the run does not load: it has no Kafka client, and starts its nodes with another command. */
    private static final Pattern NOT_EXERCISED = Pattern.compile("io/millrace/(kafka|cli/server)/[^-]*\\.class");

    /** The lines of a class list that every JVM from 17 on can read. */
    private static final Pattern PORTABLE = Pattern.compile("([\\w/$]+)( id: \\d+)?|(@lambda-.*)");

    private final Path home;
    private final Path scratch;
    private final List<Process> processes = new ArrayList<>();

    private TrainingRun(Path home, Path scratch) {
        this.home = home;
        this.scratch = scratch;
    }

    /** Takes the distribution's directory, and a working directory in which the list is cached. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path home = Path.of(arguments[0]);
        Path list = Files.createDirectories(Path.of(arguments[1])).resolve("classes.list");
        // The jars in the distribution are fresh copies, but those on the class path change only with their sources.
        long builtMs = Splitter.on(File.pathSeparator)
                .splitToStream(System.getProperty("java.class.path"))
                .mapToLong(entry -> new File(entry).lastModified())
                .max()
                .orElseThrow();
        if (list.toFile().lastModified() <= builtMs || Files.size(list) == 0) {
            Files.write(list, new TrainingRun(home, Files.createTempDirectory("millrace-training-run")).listClasses());
        }
        Files.copy(list, home.resolve("libs/classes.list"), StandardCopyOption.REPLACE_EXISTING);
    }

    /** Empty if the run fails, since a build may not be allowed to open ports. */
    private Set<String> listClasses() throws IOException, InterruptedException {
        try {
            perform();
            var classes = new LinkedHashSet<String>();
            for (int i = 0; i < processes.size(); i++) {
                for (String line : Files.readAllLines(scratch.resolve(i + ".list"))) {
                    Matcher portable = PORTABLE.matcher(line);
                    if (portable.matches()) {
                        classes.add(Objects.requireNonNullElse(portable.group(1), line));
                    }
                }
            }
            addNotExercised(classes);
            return classes;
        } catch (IOException e) {
            System.err.println("Without a list of classes, this build will start more slowly: " + e.getMessage());
            return Set.of();
        } finally {
            processes.forEach(process -> process.destroyForcibly().onExit().join());
            MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private void perform() throws IOException, InterruptedException {
        int port = twoFreePorts();
        Process nodes = start("dev --nodes 2 --data-dir data --port " + port);
        awaitListener(nodes, port);
        String topic = " --bootstrap-server localhost:" + port + " --topic t";
        finish(start("topics --create" + topic));
        Process producer = start("console-producer" + topic);
        producer.getOutputStream().write("x\n".getBytes(UTF_8));
        finish(producer);
        finish(start("console-consumer --from-beginning --max-messages 1 --group g" + topic));
        nodes.toHandle().destroy();
        finish(nodes);
    }

    /** A tool waits for a node that is starting, but only briefly for one that does not listen yet. */
    private void awaitListener(Process nodes, int port) throws IOException, InterruptedException {
        long deadlineNs = System.nanoTime() + SECONDS.toNanos(TIMEOUT_SECONDS);
        while (!isListening(port)) {
            if (nodes.waitFor(POLL_MS, MILLISECONDS) || System.nanoTime() - deadlineNs > 0) {
                throw new IOException(Files.readString(scratch.resolve("output")));
            }
        }
    }

    private static boolean isListening(int port) {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    private Process start(String words) throws IOException {
        var builder = new ProcessBuilder(home.resolve("bin/millrace").toString());
        builder.command().addAll(List.of(words.split(" ")));
        builder.environment()
                .putAll(Map.of(
                        "JAVA_HOME",
                        System.getProperty("java.home"),
                        "MILLRACE_CLASS_ARCHIVE",
                        "off",
                        "KAFKA_OPTS",
                        "-XX:TieredStopAtLevel=1 -XX:DumpLoadedClassList=" + processes.size() + ".list"));
        Process process = builder.directory(scratch.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        scratch.resolve("output").toFile()))
                .start();
        processes.add(process);
        return process;
    }

    private void finish(Process process) throws IOException, InterruptedException {
        process.getOutputStream().close();
        if (!process.waitFor(TIMEOUT_SECONDS, SECONDS) || process.exitValue() != 0) {
            throw new IOException(Files.readString(scratch.resolve("output")));
        }
    }

    private void addNotExercised(Set<String> classes) throws IOException {
        try (DirectoryStream<Path> jars = Files.newDirectoryStream(home.resolve("libs"), "millrace-*.jar")) {
            for (Path path : jars) {
                try (var jar = new JarFile(path.toFile())) {
                    jar.stream()
                            .map(JarEntry::getName)
                            .filter(NOT_EXERCISED.asMatchPredicate())
                            .forEach(name -> classes.add(name.replace(".class", "")));
                }
            }
        }
    }

    /** Returns the first of two consecutive free ports, below the ephemeral range that outgoing connections use. */
    private static int twoFreePorts() throws IOException {
        return ThreadLocalRandom.current()
                .ints(PORT_ATTEMPTS, FIRST_PORT, END_PORT)
                .filter(port -> isFree(port) && isFree(port + 1))
                .findFirst()
                .orElseThrow(() -> new IOException("cannot listen on two ports in a row from " + FIRST_PORT));
    }

    private static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
