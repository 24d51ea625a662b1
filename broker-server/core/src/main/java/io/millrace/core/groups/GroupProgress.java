package io.millrace.core.groups;

import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.offsets.CommittedOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group and its committed offsets, from which lag is computed. */
public record GroupProgress(
        GroupSummary summary,
        int members,
        List<CommittedOffset> offsets,
        @Nullable GroupDescription description) {}
