package io.millrace.cli.transactions;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.cli.common.ShellWords;
import io.millrace.cli.transactions.TransactionReports.PartitionProducer;
import io.millrace.cli.transactions.TransactionReports.Transaction;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.ListTransactionsRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kafka-transactions.sh. */
@Command(name = "transactions", description = "Shows transactions and producers, and aborts a transaction.")
public final class TransactionsCommand {
    private static final String NO_SUCH_ID = "TRANSACTIONAL_ID_NOT_FOUND";

    /** The flags that name one partition. */
    static final class PartitionOptions {
        @Option(names = "--topic", required = true, paramLabel = "NAME", description = "The topic.")
        private String topic = "";

        @Option(names = "--partition", required = true, paramLabel = "N", description = "The partition's number.")
        private int partition;

        TopicPartition findIn(Admin admin, boolean needsLeader) {
            var name = new TopicPartition(topic, partition);
            var layout = PartitionsSnapshot.ofNames(admin, List.of(topic));
            if (needsLeader) {
                layout.requireLeader(name);
            } else {
                layout.requirePresent(name);
            }
            return name;
        }
    }

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "-v", versionHelp = true, hidden = true)
    boolean wantsVersion;

    @Command(name = "list", description = "Lists the transactional ids.")
    void list(
            @Option(
                            names = "--duration-filter",
                            paramLabel = "MS",
                            description = "Only those whose latest transaction began longer ago than this.")
                    @Nullable
                    Long durationMs,
            @Option(
                            names = "--transactional-id-pattern",
                            paramLabel = "PATTERN",
                            description = "Only the ids that this RE2 expression matches.")
                    @Nullable
                    String pattern,
            @Mixin JsonOption json) {
        var filters = ListTransactionsRequest.newBuilder().setIdPattern(pattern == null ? "" : pattern);
        if (durationMs != null && durationMs >= 0) {
            filters.setRunningForMs(durationMs);
        }
        try (Admin admin = cluster.admin()) {
            List<Transaction> found = admin.transactions().list(filters.build()).join().stream()
                    .map(Transaction::of)
                    .toList();
            print(json, found, () -> TransactionReports.list(found));
        }
    }

    @Command(name = "describe", description = "Shows an id's current or last transaction.")
    void describe(
            @Option(names = "--transactional-id", required = true, paramLabel = "ID", description = "The id.")
                    String id,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var found = Transaction.of(admin.transactions().describe(id).join());
            print(json, found, () -> TransactionReports.describe(found, System.currentTimeMillis()));
        } catch (CompletionException failure) {
            require(!CommandErrors.is(failure, NO_SUCH_ID), unknown(id));
            throw failure;
        }
    }

    @Command(name = "describe-producers", description = "Shows a partition's producer state.")
    void describeProducers(
            @Mixin PartitionOptions where,
            @Option(names = "--broker-id", paramLabel = "N", description = "Ask this replica. Default: the leader.")
                    @Nullable
                    Integer brokerId,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            TopicPartition name = where.findIn(admin, brokerId == null);
            var answer = brokerId == null
                    ? admin.transactions().producers(name)
                    : admin.transactions().producers(name, brokerId);
            List<PartitionProducer> producers = answer.join().stream()
                    .map(each -> PartitionProducer.of(name, each))
                    .toList();
            print(json, producers, () -> TransactionReports.producers(producers));
        }
    }

    @Command(name = "find-hanging", description = "Finds open transactions that no coordinator is going to end.")
    void findHanging(
            @Option(
                            names = "--broker-id",
                            paramLabel = "N",
                            description = "Search the partitions that it has replicas of.")
                    @Nullable
                    Integer brokerId,
            @Option(names = "--topic", paramLabel = "NAME", description = "Search this topic.") @Nullable String topic,
            @Option(names = "--partition", paramLabel = "N", description = "Search only this partition of --topic.")
                    @Nullable
                    Integer partition,
            @Option(
                            names = "--max-transaction-timeout",
                            paramLabel = "MINUTES",
                            defaultValue = "15",
                            description = "Skip those that have written more recently. Default: 15.")
                    int minutes,
            @Mixin JsonOption json) {
        require(topic != null || brokerId != null, "find-hanging needs --topic or --broker-id");
        require(partition == null || topic != null, "--partition needs --topic");
        try (Admin admin = cluster.admin()) {
            var layout = PartitionsSnapshot.of(
                    admin, each -> topic == null || each.getName().equals(topic));
            if (topic != null) {
                layout.requirePresent(new TopicPartition(topic, partition == null ? 0 : partition));
            }
            if (brokerId != null) {
                requireBroker(admin, brokerId);
            }
            List<TopicPartition> scope = layout.partitions().stream()
                    .filter(each -> partition == null || each.partition() == partition)
                    .filter(each -> brokerId == null || layout.hasReplica(each, brokerId))
                    .toList();
            scope.forEach(layout::requireLeader);
            long nowMs = System.currentTimeMillis();
            List<PartitionProducer> hanging =
                    new OpenTransactions(admin).hangingIn(scope, Duration.ofMinutes(minutes), nowMs);
            print(json, hanging, () -> TransactionReports.hanging(hanging, nowMs));
        }
    }

    @Command(
            name = "abort",
            description =
                    "Aborts a hanging transaction in one partition. For any other, use forceTerminateTransaction.")
    void abort(
            @Mixin PartitionOptions where,
            @Option(names = "--start-offset", paramLabel = "N", description = "Where the transaction starts.") @Nullable
                    Long startOffset,
            @Option(names = "--producer-id", paramLabel = "N", description = "In place of --start-offset.") @Nullable
                    Long producerId,
            @Option(names = "--producer-epoch", paramLabel = "N", description = "Goes with --producer-id.") @Nullable
                    Integer producerEpoch,
            @Option(names = "--coordinator-epoch", hidden = true) @Nullable Integer unusedCoordinatorEpoch) {
        require(
                startOffset != null || (producerId != null && producerEpoch != null),
                "abort needs --start-offset, or --producer-id and --producer-epoch");
        try (Admin admin = cluster.admin()) {
            TopicPartition name = where.findIn(admin, true);
            var open = new OpenTransactions(admin);
            PartitionProducer producer = open.in(List.of(name)).stream()
                    .filter(each -> startOffset == null || startOffset.equals(each.transactionStartOffset()))
                    .filter(each -> producerId == null || producerId == each.producerId())
                    .filter(each -> producerEpoch == null || producerEpoch == each.producerEpoch())
                    .findAny()
                    .orElseThrow(() -> new CommandFailure("Could not find such an open transaction on " + name
                            + "; describe-producers shows those there are"));
            Optional<Transaction> owner = ownerIfReachable(open, producer);
            CommandErrors.awaitChange(
                    admin.transactions().abortInPartition(name, requireNonNull(producer.transactionStartOffset())));
            owner.ifPresent(live ->
                    CommandErrors.report("Warning: it was not hanging, and may yet commit without these records;"
                            + " to end it whole, run forceTerminateTransaction --transactionalId "
                            + ShellWords.quote(live.transactionalId())));
        }
    }

    @Command(
            name = "forceTerminateTransaction",
            description = "Aborts an id's open transaction everywhere, and fences its producer.")
    void forceTerminate(
            @Option(
                            names = {"--transactionalId", "--transactional-id"},
                            required = true,
                            paramLabel = "ID",
                            description = "The id.")
                    String id) {
        try (Admin admin = cluster.admin()) {
            CommandErrors.awaitChange(admin.transactions().terminate(id));
        } catch (CompletionException failure) {
            if (!CommandErrors.is(failure, NO_SUCH_ID)) {
                throw failure;
            }
            // Kafka succeeds too.
            CommandErrors.report("Warning: " + unknown(id));
        }
    }

    /** An unreachable coordinator is a reason to abort manually, so it must not fail the command. */
    private static Optional<Transaction> ownerIfReachable(OpenTransactions open, PartitionProducer producer) {
        try {
            return Optional.ofNullable(open.ownersOf(List.of(producer)).get(producer));
        } catch (CompletionException failure) {
            CommandErrors.report("Warning: cannot tell whether it is hanging. "
                    + CommandErrors.unwrap(failure).getMessage());
            return Optional.empty();
        }
    }

    private static void requireBroker(Admin admin, int brokerId) {
        List<Integer> ids = admin.cluster().describe().join().getBrokersList().stream()
                .map(BrokerDescription::getId)
                .toList();
        require(ids.contains(brokerId), "There is no broker " + brokerId + "; choose one of " + ids);
    }

    private static String unknown(String id) {
        return "Transactional id '" + id + "' is not in use; list shows those that are";
    }

    private static void print(JsonOption json, Object result, Supplier<String> table) {
        if (json.isChosen()) {
            json.print(result);
        } else {
            Output.print(table.get());
        }
    }
}
