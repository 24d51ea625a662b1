package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;

/** Each product's kafka-topics.sh --list, from its launch to its exit. The warm-up fills Millrace's class archive. */
final class ToolStart implements BenchmarkWorkload {
    private static final String TOPIC = "listed";

    @Override
    public String name() {
        return "tool-start";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 1;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        cluster.createTopic(TOPIC, 1);
        ProcessBuilder tool = tool(cluster, options).redirectErrorStream(true);
        if (options.warmUpSeconds > 0) {
            timesMs(tool, options.warmUpSeconds);
        }
        List<Double> timesMs = timesMs(tool, options.rounds * options.roundSeconds);
        return List.of(new Figure("kafka-topics.sh --list, ms", ClosedLoop.median(timesMs), false));
    }

    private static ProcessBuilder tool(BenchmarkCluster cluster, BenchmarkOptions options) {
        if (cluster.product() != Product.KAFKA || options.kafkaHome == null) {
            return cluster.product().listTopics(cluster.bootstrapServers());
        }
        String script = options.kafkaHome.resolve("bin/kafka-topics.sh").toString();
        var tool = new ProcessBuilder(script, "--bootstrap-server", cluster.bootstrapServers(), "--list");
        tool.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return tool;
    }

    private static List<Double> timesMs(ProcessBuilder tool, double seconds) throws Exception {
        var timesMs = new ArrayList<Double>();
        long firstNs = System.nanoTime();
        do {
            long startNs = System.nanoTime();
            Process process = tool.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as(output).isZero();
            timesMs.add((System.nanoTime() - startNs) / 1e6);
            assertThat(output.lines()).contains(TOPIC);
        } while (System.nanoTime() - firstNs < seconds * 1e9);
        return timesMs;
    }
}
