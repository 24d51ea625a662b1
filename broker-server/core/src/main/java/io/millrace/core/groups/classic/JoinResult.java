package io.millrace.core.groups.classic;

import java.util.List;

/**
 * A JoinGroup response.
 *
 * @param members empty unless the member is the group's leader
 */
public record JoinResult(
        String memberId,
        int generation,
        String protocolType,
        String protocol,
        String leaderId,
        boolean skipAssignment,
        List<ClassicGroupDescription.Member> members) {

    public static JoinResult memberIdRequired(String memberId) {
        return new JoinResult(memberId, -1, "", "", "", false, List.of());
    }

    /** False for MEMBER_ID_REQUIRED: the client must join again with {@link #memberId}. */
    public boolean isAdmitted() {
        return generation >= 0;
    }
}
