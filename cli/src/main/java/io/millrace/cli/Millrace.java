package io.millrace.cli;

import io.millrace.cli.acls.AclsCommand;
import io.millrace.cli.cluster.BrokerApiVersionsCommand;
import io.millrace.cli.cluster.ClusterCommand;
import io.millrace.cli.cluster.QuorumCommand;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.HostNameDefaults;
import io.millrace.cli.common.NetworkWarmUp;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.cli.completion.CompletionCommand;
import io.millrace.cli.configs.ConfigsCommand;
import io.millrace.cli.console.ConsoleConsumerCommand;
import io.millrace.cli.console.ConsoleProducerCommand;
import io.millrace.cli.console.ConsoleShareConsumerCommand;
import io.millrace.cli.dump.DumpLogCommand;
import io.millrace.cli.features.FeaturesCommand;
import io.millrace.cli.groups.ConsumerGroupsCommand;
import io.millrace.cli.groups.GroupsCommand;
import io.millrace.cli.groups.QueueCommand;
import io.millrace.cli.groups.ShareGroupsCommand;
import io.millrace.cli.offsets.DeleteRecordsCommand;
import io.millrace.cli.offsets.GetOffsetsCommand;
import io.millrace.cli.operations.BackupCommand;
import io.millrace.cli.operations.BalanceCommand;
import io.millrace.cli.operations.BrokerCommand;
import io.millrace.cli.operations.DoctorCommand;
import io.millrace.cli.operations.LinkCommand;
import io.millrace.cli.operations.RestoreCommand;
import io.millrace.cli.operations.StoreCommand;
import io.millrace.cli.operations.UpgradeCommand;
import io.millrace.cli.perf.ConsumerPerfCommand;
import io.millrace.cli.perf.ProducerPerfCommand;
import io.millrace.cli.perf.ShareConsumerPerfCommand;
import io.millrace.cli.replicas.LeaderElectionCommand;
import io.millrace.cli.replicas.LogDirsCommand;
import io.millrace.cli.replicas.ReassignCommand;
import io.millrace.cli.server.DevCommand;
import io.millrace.cli.server.ServerCommand;
import io.millrace.cli.server.StopSignal;
import io.millrace.cli.server.StorageCommand;
import io.millrace.cli.shell.ShellCommand;
import io.millrace.cli.support.SupportBundleCommand;
import io.millrace.cli.top.TopCommand;
import io.millrace.cli.topics.TopicsCommand;
import io.millrace.cli.transactions.TransactionsCommand;
import io.millrace.client.MillraceException;
import io.millrace.common.Release;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.node.startup.StartupException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code millrace} command. Each kafka-*.sh script is one of its subcommands. */
@Command(
        name = "millrace",
        description = "A replicated commit log that speaks gRPC and the Kafka protocol.",
        mixinStandardHelpOptions = true,
        versionProvider = Millrace.Version.class,
        abbreviateSynopsis = true,
        sortOptions = false,
        usageHelpAutoWidth = true,
        scope = ScopeType.INHERIT)
public final class Millrace {
    private static final List<Class<?>> COMMANDS = List.of(
            DevCommand.class,
            StorageCommand.class,
            ServerCommand.class,
            CompletionCommand.class,
            DoctorCommand.class,
            TopCommand.class,
            SupportBundleCommand.class,
            BalanceCommand.class,
            BrokerCommand.class,
            UpgradeCommand.class,
            StoreCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            LinkCommand.class,
            QueueCommand.class,
            TopicsCommand.class,
            ConfigsCommand.class,
            AclsCommand.class,
            ReassignCommand.class,
            LeaderElectionCommand.class,
            LogDirsCommand.class,
            ClusterCommand.class,
            BrokerApiVersionsCommand.class,
            QuorumCommand.class,
            FeaturesCommand.class,
            ShellCommand.class,
            ConsumerGroupsCommand.class,
            ShareGroupsCommand.class,
            GroupsCommand.class,
            GetOffsetsCommand.class,
            DeleteRecordsCommand.class,
            TransactionsCommand.class,
            DumpLogCommand.class,
            ConsoleProducerCommand.class,
            ConsoleConsumerCommand.class,
            ConsoleShareConsumerCommand.class,
            ProducerPerfCommand.class,
            ConsumerPerfCommand.class,
            ShareConsumerPerfCommand.class);

    private Millrace() {}

    public static void main(String[] args) {
        HostNameDefaults.install();
        String name = args.length == 0 ? "" : args[0];
        if (name.equals("dev") || (name.equals("server") && args.length > 1 && args[1].equals("start"))) {
            StopSignal.listen();
        }
        named(name).ifPresent(NetworkWarmUp::startFor);
        CommandLine root = commandLineFor(name);
        List<String> words = FlagSpelling.withTwoDashes(root, List.of(args));
        Optional<String> hint = ZooKeeperHint.of(root, words);
        hint.ifPresent(CommandErrors::report);
        System.exit(hint.isPresent() ? CommandFailure.FAILED : root.execute(words.toArray(String[]::new)));
    }

    /** Picocli takes time to scan a subcommand's options, so the others are added only when they must be listed. */
    static CommandLine commandLineFor(String name) {
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.setProperty("picocli.disable.closures", "true");
        var root = new CommandLine(new Millrace());
        named(name)
                .filter(command -> command != CompletionCommand.class)
                .ifPresentOrElse(root::addSubcommand, () -> COMMANDS.forEach(root::addSubcommand));
        return root.setExpandAtFiles(false)
                .setExecutionStrategy(Millrace::run)
                .setPosixClusteredShortOptionsAllowed(false)
                .setParameterExceptionHandler(Millrace::reportUsage)
                .setExecutionExceptionHandler(Millrace::reportFailure);
    }

    private static Optional<Class<?>> named(String name) {
        return COMMANDS.stream()
                .filter(command -> Objects.requireNonNull(command.getAnnotation(Command.class))
                        .name()
                        .equals(name))
                .findFirst();
    }

    private static int run(ParseResult parsed) {
        try {
            try {
                return new CommandLine.RunLast().execute(parsed);
            } finally {
                Progress.erase();
                Output.flush();
            }
        } catch (Output.PipeClosed | CommandFailure e) {
            throw new CommandLine.ExecutionException(parsed.commandSpec().commandLine(), "Lost standard output", e);
        }
    }

    private static int reportUsage(ParameterException error, String[] args) {
        if (args.length == 0) {
            error.getCommandLine().usage(System.err);
        } else {
            CommandErrors.report(UsageError.describe(error));
        }
        return CommandFailure.FAILED;
    }

    /** An exception that this rethrows is a bug, and gets its stack trace. */
    private static int reportFailure(Exception thrown, CommandLine command, ParseResult parsed) throws Exception {
        Throwable failure = CommandErrors.unwrap(thrown);
        if (failure instanceof Output.PipeClosed) {
            return 0;
        }
        if (failure instanceof CommandFailure
                || failure instanceof MillraceException
                || failure instanceof StartupException
                || failure instanceof InvalidSettingException
                // Thrown by a client's builder for a bad property.
                || failure instanceof IllegalArgumentException) {
            CommandErrors.report(failure);
            return failure instanceof CommandFailure known ? known.exitCode() : CommandFailure.FAILED;
        }
        throw thrown;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {Release.version() + " (Millrace)"};
        }
    }
}
