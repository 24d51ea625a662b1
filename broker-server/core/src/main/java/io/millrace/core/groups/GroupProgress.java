package io.millrace.core.groups;

import java.util.List;

/** A group, and how far it has read. */
public record GroupProgress(GroupSummary summary, int members, List<CommittedOffset> offsets) {}
