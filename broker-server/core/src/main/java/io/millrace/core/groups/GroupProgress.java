package io.millrace.core.groups;

import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.offsets.CommittedOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group, and how far it has read. */
public record GroupProgress(
        GroupSummary summary,
        int members,
        List<CommittedOffset> offsets,
        @Nullable GroupDescription description) {}
