package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** Runs {@link LargeCluster} in a JVM of its own, so that the size of the heap counts. */
final class ControllerScale implements BenchmarkWorkload {
    private static final int HEAP_MIB = 512;

    @Override
    public String name() {
        return "controller-scale";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 1;
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public boolean needsCluster() {
        return false;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        // As the start script chooses.
        String collector = Runtime.getRuntime().availableProcessors() > 4 ? "-XX:+UseG1GC" : "-XX:+UseSerialGC";
        Process process = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xmx" + HEAP_MIB + "m",
                        collector,
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        LargeCluster.class.getName(),
                        Integer.toString(options.topics),
                        Integer.toString(options.rounds))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output.lines()
                .map(line -> line.split("\t", -1))
                .filter(cells -> cells.length == 2)
                .map(cells -> new Figure(cells[0], Double.parseDouble(cells[1]), false))
                .toList();
    }
}
