package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.BootstrapOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.admin.Admin;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-reassign-partitions.sh. */
@Command(name = "reassign-partitions", description = "Reassigns partitions according to a plan.")
public final class ReassignCommand implements Callable<Integer> {
    @Mixin
    private BootstrapOptions cluster = new BootstrapOptions();

    @Option(names = "--generate", description = "Propose a plan that puts some topics on some brokers.")
    private boolean generate;

    @Option(names = "--execute", description = "Start a plan.")
    private boolean execute;

    @Option(names = "--verify", description = "Show a plan's progress, and remove the throttle once it is done.")
    private boolean verify;

    @Option(names = "--cancel", description = "Cancel a plan's reassignments, and remove the throttle.")
    private boolean cancel;

    @Option(names = "--list", description = "List the reassignments in progress.")
    private boolean list;

    @Option(
            names = "--reassignment-json-file",
            paramLabel = "FILE",
            description = "The plan, as in " + ReassignmentPlan.EXAMPLE)
    private @Nullable Path planFile;

    @Option(
            names = "--topics-to-move-json-file",
            paramLabel = "FILE",
            description = "The topics for --generate, as in " + ReassignmentProposal.EXAMPLE)
    private @Nullable Path topicsFile;

    @Option(names = "--broker-list", paramLabel = "ID,...", description = "The brokers for --generate.")
    private @Nullable String brokerList;

    @Option(names = "--disable-rack-aware", description = "Generate without regard to racks.")
    private boolean ignoresRacks;

    @Option(names = "--throttle", paramLabel = "BYTES", description = "What each broker may copy in a second.")
    private @Nullable Long throttle;

    @Option(names = "--additional", description = "Execute while other reassignments run, or change their throttle.")
    private boolean additional;

    @Option(names = "--preserve-throttles", description = "Leave the throttle as it is.")
    private boolean preservesThrottles;

    @Option(
            names = "--disallow-replication-factor-change",
            description = "Refuse a plan that changes a partition's number of replicas.")
    private boolean keepsFactor;

    @Option(
            names = "--replica-alter-log-dirs-throttle",
            paramLabel = "BYTES",
            description = "What each broker may copy between its log directories in a second.")
    private long directoryThrottle = -1;

    @Option(
            names = "--timeout",
            paramLabel = "MS",
            description = "How long to wait for a replica whose log directory the plan names. Default: 10000.")
    private long directoryTimeoutMs = 10_000;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        checkOptions();
        try {
            Consumer<Admin> action = action();
            try (Admin admin = cluster.admin()) {
                action.accept(admin);
            }
            return 0;
        } catch (CommandFailure refusal) {
            if (list) {
                throw refusal;
            }
            CommandErrors.reportOnBothStreams("Error: ", String.valueOf(refusal.getMessage()), "");
            return refusal.exitCode();
        }
    }

    private void checkOptions() {
        require(
                Flags.countGiven(generate, execute, verify, cancel, list) == 1,
                "Choose exactly one of --generate, --execute, --verify, --cancel and --list");
        require(
                (planFile != null) == (execute || verify || cancel),
                "--reassignment-json-file goes with --execute, --verify and --cancel, which need it");
        require(
                (topicsFile != null) == generate && (brokerList != null) == generate,
                "--topics-to-move-json-file and --broker-list go with --generate, which needs both");
        require(!ignoresRacks || generate, "--disable-rack-aware needs --generate");
        require(throttle == null || execute, "--throttle needs --execute");
        require(!additional || execute, "--additional needs --execute");
        require(!keepsFactor || execute, "--disallow-replication-factor-change needs --execute");
        require(!preservesThrottles || verify || cancel, "--preserve-throttles needs --verify or --cancel");
        require(!json.isChosen() || list, "--json needs --list");
    }

    /** Reads the input files, so that errors in them are reported before connecting. */
    private Consumer<Admin> action() {
        if (topicsFile != null && brokerList != null) {
            return ReassignmentProposal.of(new PlanFile(topicsFile), brokerList, !ignoresRacks)::print;
        }
        if (planFile == null) {
            return admin -> OngoingReassignments.list(admin, json);
        }
        var file = new PlanFile(planFile);
        ReassignmentPlan plan = cancel ? ReassignmentPlan.readLeniently(file) : ReassignmentPlan.read(file);
        if (!execute) {
            return admin -> conclude(admin, plan);
        }
        if (plan.targets().isEmpty()) {
            throw file.invalid("its list of partitions is empty");
        }
        return new ReassignmentExecution(
                        plan,
                        additional,
                        throttle == null ? -1 : throttle,
                        keepsFactor,
                        directoryThrottle,
                        directoryTimeoutMs)::start;
    }

    private void conclude(Admin admin, ReassignmentPlan plan) {
        if (cancel) {
            OngoingReassignments.cancel(admin, plan);
            new LogDirMoves(admin, plan).cancel();
        }
        if ((cancel || OngoingReassignments.verify(admin, plan)) && !preservesThrottles) {
            ReassignmentThrottle.clear(admin, plan);
        }
    }
}
