package io.millrace.core.groups.common;

import org.jspecify.annotations.Nullable;

/**
 * The member that a request claims to come from.
 *
 * @param instanceId of a static member
 * @param generation the generation of a classic group, or the member epoch in a consumer group
 */
public record MemberIdentity(String memberId, @Nullable String instanceId, int generation) {
    /** Sent by a consumer that assigns its own partitions, or by an admin tool. */
    public static final MemberIdentity NONE = new MemberIdentity("", null, -1);

    public boolean isNone() {
        return generation < 0 && memberId.isEmpty() && instanceId == null;
    }
}
