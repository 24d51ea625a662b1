package io.millrace.core.groups;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group, and how far it has read. */
public record GroupProgress(
        GroupSummary summary,
        int members,
        List<CommittedOffset> offsets,
        @Nullable GroupDescription description) {}
