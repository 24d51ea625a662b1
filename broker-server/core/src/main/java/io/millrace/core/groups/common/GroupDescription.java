package io.millrace.core.groups.common;

import java.util.List;

/** A group and its members. Each {@link GroupType} has its own implementation, with the fields that its protocol shows. */
public interface GroupDescription {
    GroupSummary summary();

    List<?> members();
}
