package io.millrace.cli.groups;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Table.Column;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.admin.Admin;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements --list. */
final class GroupList {
    private record Entry(String group, String type, String state) {}

    private final GroupKind kind;
    private final boolean showsState;
    private final boolean showsType;
    private final Predicate<String> states;
    private final Predicate<String> types;

    /** Each filter is null to leave out its column, and empty to show it and filter nothing. */
    GroupList(GroupKind kind, @Nullable String states, @Nullable String types) {
        this.kind = kind;
        this.showsState = states != null;
        this.showsType = types != null;
        this.states =
                filter("--state", states, kind == GroupKind.SHARE ? GroupLabels.SHARE_STATES : GroupLabels.STATES);
        this.types = filter("--type", types, GroupLabels.TYPES);
    }

    void print(Admin admin, JsonOption json) {
        List<Entry> entries = kind.list(admin).stream()
                .map(group -> new Entry(group.getGroupId(), GroupLabels.typeOf(group), GroupLabels.stateOf(group)))
                .filter(entry -> states.test(entry.state()) && types.test(entry.type()))
                .toList();
        if (json.isChosen()) {
            json.print(entries);
        } else if (showsState || showsType) {
            Output.write(new TableColumns<Entry>()
                    .add(Column.atLeast(kind == GroupKind.SHARE ? 15 : 25, "GROUP"), Entry::group)
                    .addIf(showsType, Column.fixed(20, "TYPE"), Entry::type)
                    .addIf(showsState, Column.fixed(kind == GroupKind.SHARE ? 0 : 20, "STATE"), Entry::state)
                    .textOf(entries));
        } else {
            entries.forEach(entry -> Output.write(OneLine.of(entry.group()) + "\n"));
        }
    }

    static Predicate<String> filter(String flag, @Nullable String list, List<String> known) {
        if (list == null || list.isBlank()) {
            return label -> true;
        }
        return Stream.of(list.split(","))
                .map(word -> known.stream()
                        .filter(word.strip()::equalsIgnoreCase)
                        .findAny()
                        .orElseThrow(() -> new CommandFailure(
                                flag + " takes any of " + String.join(", ", known) + ", not '" + word + "'")))
                .collect(Collectors.toSet())::contains;
    }
}
