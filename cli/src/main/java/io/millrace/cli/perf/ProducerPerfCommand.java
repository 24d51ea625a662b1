package io.millrace.cli.perf;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Remedies;
import io.millrace.client.MillraceException;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerBuilder;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Stops at the first record that fails, since figures with losses in them would mislead. */
@Command(name = "producer-perf-test", description = "Writes generated records, and reports their rate and latency.")
public final class ProducerPerfCommand implements Runnable {
    private static final String CLIENT_ID = "perf-producer-client";
    private static final long DEFAULT_TRANSACTION_MS = 3_000;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(
            names = "--producer-props",
            arity = "1..*",
            paramLabel = "KEY=VALUE",
            description = "Client properties, as --command-property takes them.")
    private Map<String, String> properties = new HashMap<>();

    /** Of Kafka's tools, this one alone takes several properties after one --command-property. */
    @Parameters(paramLabel = "KEY=VALUE", hidden = true)
    private Map<String, String> furtherProperties = new HashMap<>();

    @Option(names = "--topic", paramLabel = "NAME", required = true, description = "The topic to write to.")
    private String topic = "";

    @Option(
            names = {"--num-records", "--messages"},
            paramLabel = "N",
            required = true,
            description = "How many records to write.")
    private long records;

    @Option(
            names = "--throughput",
            paramLabel = "RATE",
            required = true,
            description = "Records per second at most, or -1 for no limit.")
    private double throughput;

    @Mixin
    private Payloads payloads = new Payloads();

    @Option(names = "--transactional-id", paramLabel = "ID", description = "Write in transactions, under this id.")
    private @Nullable String transactionalId;

    @Option(
            names = "--transaction-duration-ms",
            paramLabel = "MS",
            description = "Write in transactions, and commit each after this long. Default: 3000.")
    private @Nullable Long transactionMs;

    @Option(names = "--warmup-records", paramLabel = "N", description = "Also sum up the records after the first N.")
    private long warmUpRecords;

    @Option(names = "--reporting-interval", paramLabel = "MS", description = "Between reports. Default: 5000.")
    private long intervalMs = 5_000;

    @Option(names = "--print-metrics", description = "Print a table of metrics at the end.")
    private boolean printsMetrics;

    @Override
    public void run() {
        checkOptions();
        cluster.addProperties(properties);
        cluster.addProperties(furtherProperties);
        LongFunction<ProducerRecord<byte[], byte[]>> source = payloads.recordsFor(topic);
        ProducerBuilder<byte[], byte[]> builder =
                cluster.configure(Producer.builder(Serde.bytes(), Serde.bytes()).clientId(CLIENT_ID));
        String id = chooseTransactionalId();
        if (id != null) {
            builder.transactionalId(id);
        }
        Producer<byte[], byte[]> producer = builder.build();
        try {
            producer.partitionCount(topic);
            measure(producer, source, id != null);
        } catch (MillraceException e) {
            throw new CommandFailure(Remedies.explain(e));
        } finally {
            producer.close(Duration.ofSeconds(1));
        }
    }

    private void checkOptions() {
        require(records > 0, "--num-records must be above 0");
        require(throughput > 0 || throughput < 0, "--throughput must be above 0, or -1 for no limit");
        require(
                warmUpRecords >= 0 && warmUpRecords < records,
                "--warmup-records must be from 0 to below --num-records");
        require(intervalMs > 0, "--reporting-interval must be above 0");
        require(transactionMs == null || transactionMs > 0, "--transaction-duration-ms must be above 0");
    }

    private @Nullable String chooseTransactionalId() {
        String given = transactionalId == null ? cluster.clientProperties().get("transactional.id") : transactionalId;
        return given == null && transactionMs != null ? "performance-producer-" + UUID.randomUUID() : given;
    }

    private void measure(
            Producer<byte[], byte[]> producer,
            LongFunction<ProducerRecord<byte[], byte[]>> source,
            boolean isTransactional) {
        if (isTransactional) {
            producer.initTransactions();
        }
        if (warmUpRecords > 0) {
            Output.println("Warmup first " + warmUpRecords
                    + " records. Steady state results will print after the complete test summary.");
        }
        var report = new SendReport(records, warmUpRecords, intervalMs);
        var load = new LoadGenerator(producer, source, records, throughput, report);
        if (isTransactional) {
            load.sendInTransactions(requireNonNullElse(transactionMs, DEFAULT_TRANSACTION_MS));
        } else {
            load.send();
        }
        report.printSummary();
        if (printsMetrics) {
            report.printMetrics(cluster.clientProperties().getOrDefault("client.id", CLIENT_ID));
        }
        MillraceException failure = report.firstFailure();
        if (failure != null) {
            throw new CommandFailure("Only " + report.written() + " of " + records + " records were written: "
                    + Remedies.explain(failure));
        }
    }
}
