package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.Flags;
import org.jspecify.annotations.Nullable;

/** The flags that choose what --describe shows, for consumer groups and share groups alike. */
final class DescribeView {
    private DescribeView() {}

    static void check(
            boolean describe,
            boolean list,
            boolean offsets,
            boolean members,
            boolean verbose,
            @Nullable String states) {
        require(describe || !(offsets || members || verbose), "--offsets, --members and --verbose need --describe");
        require(states == null || describe || list, "--state needs --list or --describe");
        require(
                Flags.countGiven(offsets, members, states != null) <= 1,
                "Give at most one of --offsets, --members and --state");
        require(!describe || states == null || states.isEmpty(), "--state takes a value only with --list");
    }
}
