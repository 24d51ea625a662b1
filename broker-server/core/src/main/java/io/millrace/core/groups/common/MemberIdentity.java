package io.millrace.core.groups.common;

import org.jspecify.annotations.Nullable;

/**
 * Who a caller claims to be in a group.
 *
 * @param instanceId of a static member
 * @param generation of a classic group, or the member's epoch under the consumer protocol
 */
public record MemberIdentity(String memberId, @Nullable String instanceId, int generation) {
    /** A consumer that picks its own partitions, or a tool. */
    public static final MemberIdentity NONE = new MemberIdentity("", null, -1);

    public boolean isNone() {
        return generation < 0 && memberId.isEmpty() && instanceId == null;
    }
}
