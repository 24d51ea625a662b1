package io.millrace.core.groups.common;

import java.util.List;

/**
 * A kind of {@link Group}, and the records that store it. A new type is a package that declares one of these, and one
 * entry in {@code GroupTypes}.
 *
 * @param name as in the GroupType field of ListGroups
 */
public record GroupType(String name, List<GroupRecordType> recordTypes) {
    @Override
    public String toString() {
        return name;
    }
}
