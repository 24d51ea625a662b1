package io.millrace.system.benchmark;

import java.util.List;

/** Kafka's client fills a replicated topic and reads it back, with mutual TLS on every link. */
final class TlsThroughput implements BenchmarkWorkload {
    private static final ClientThroughput.Shape SHAPE = new ClientThroughput.Shape(1000, 16);

    @Override
    public String name() {
        return "tls-throughput";
    }

    @Override
    public boolean needsTls() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        return new ClientThroughput(List.of(SHAPE), List.of(BenchmarkClient.KAFKA))
                .run(cluster, options).stream()
                        .map(figure -> new Figure("TLS: " + figure.name(), figure.value(), figure.moreIsBetter()))
                        .toList();
    }
}
