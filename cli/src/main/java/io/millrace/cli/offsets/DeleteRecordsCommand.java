package io.millrace.cli.offsets;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PlanFile;
import io.millrace.cli.common.Remedies;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kafka-delete-records.sh. A partition that fails does not hold up the others. */
@Command(name = "delete-records", description = "Deletes the records before given offsets.")
public final class DeleteRecordsCommand implements Runnable {
    /** Kafka's tool exits with 0 after these errors, and runbooks read them from the partition's line. */
    private static final Set<String> DECLINED = Set.of("OFFSET_OUT_OF_RANGE", "POLICY_VIOLATION");

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(
            names = "--offset-json-file",
            required = true,
            paramLabel = "FILE",
            description = "The first offset to keep in each partition, or -1 to keep none, as in "
                    + DeleteRecordsPlan.EXAMPLE)
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private Path planFile;

    @Override
    public void run() {
        Map<TopicPartition, Long> plan = DeleteRecordsPlan.read(new PlanFile(planFile));
        try (Admin admin = cluster.admin()) {
            // A wrong address gets one line, rather than one for each partition.
            admin.cluster().describe().join();
            Output.println("Executing records delete operation");
            report(
                    plan.keySet(),
                    CallResults.collect(
                            "Partitions done",
                            plan.keySet(),
                            each -> admin.partitions().deleteRecords(each, requireNonNull(plan.get(each)))));
        }
    }

    private static void report(Set<TopicPartition> partitions, CallResults<TopicPartition, Long> starts) {
        Output.write("Records delete operation completed:\n");
        Map<TopicPartition, MillraceException> failures = starts.failures();
        var faults = new ArrayList<MillraceException>();
        for (TopicPartition each : partitions) {
            MillraceException failure = failures.get(each);
            Output.write("partition: " + each + "\t"
                    + (failure == null ? "low_watermark: " + starts.get(each) : "error: " + reason(failure)) + "\n");
            if (failure != null && !DECLINED.contains(failure.errorName())) {
                faults.add(failure);
            }
        }
        if (faults.isEmpty()) {
            return;
        }
        throw new CommandFailure(
                faults.size() + " of " + partitions.size() + " partitions failed. " + Remedies.explain(faults.get(0)));
    }

    private static String reason(MillraceException failure) {
        return failure.errorName() + ": " + OneLine.of(failure.getMessage())
                + (failure.mayHaveTakenEffect() ? " (the records may have been deleted all the same)" : "");
    }
}
