package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Table.Column;
import io.millrace.client.admin.Admin;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kafka-groups.sh. */
@Command(name = "groups", description = "Lists the groups of all types.")
public final class GroupsCommand implements Runnable {
    private static final List<String> TYPES = List.of("Classic", "Consumer", "Share", "Streams");

    /** The component names are the keys of --json, and must not change. */
    private record Entry(String group, String type, String protocol) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--list", description = "List the groups. Required.")
    private boolean list;

    @Option(
            names = "--group-type",
            paramLabel = "TYPE",
            description = "Only classic, consumer, share or streams groups.")
    private @Nullable String type;

    @Option(
            names = "--protocol",
            paramLabel = "NAME",
            description = "Only groups of this protocol type, such as connect.")
    private @Nullable String protocol;

    @Option(names = "--consumer", description = "Only what kafka-consumer-groups.sh lists.")
    private boolean consumer;

    @Option(names = "--share", description = "Only share groups.")
    private boolean share;

    @Option(names = "--streams", description = "Only streams groups, of which there are none.")
    private boolean streams;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public void run() {
        require(list, "Give --list, which is the only action");
        require(
                Flags.countGiven(consumer, share, streams, type != null || protocol != null) <= 1,
                "--consumer, --share and --streams each exclude all other filters");
        Predicate<String> types = GroupList.filter("--group-type", share ? "share" : streams ? "streams" : type, TYPES);
        List<Entry> entries;
        try (Admin admin = cluster.admin()) {
            entries = admin.groups().list().join().stream()
                    .filter(group -> !consumer || GroupLabels.isOfConsumers(group))
                    .map(group -> new Entry(group.getGroupId(), GroupLabels.typeOf(group), group.getProtocolType()))
                    .filter(entry ->
                            types.test(entry.type()) && (protocol == null || protocol.equals(entry.protocol())))
                    .toList();
        }
        if (json.isChosen()) {
            json.print(entries);
        } else {
            Output.print(new TableColumns<Entry>()
                    .add(Column.atLeast(20, "GROUP"), Entry::group)
                    .add(Column.atLeast(20, "TYPE"), Entry::type)
                    .add(Column.atLeast(20, "PROTOCOL"), Entry::protocol)
                    .textOf(entries));
        }
    }
}
