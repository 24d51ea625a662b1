package io.millrace.core.groups.classic;

import io.millrace.common.Outcome;
import io.millrace.core.groups.common.Group;

/** A group, of whatever type, that can have members which use the classic protocol. */
public interface ClassicMemberHost extends Group {
    /** What serves those members' requests. The group may replace itself with a classic one first. */
    Outcome<ClassicGroupProtocol> classicProtocol();
}
