package io.millrace.core.groups.classic;

import java.util.List;

/**
 * A classic member's place in a generation.
 *
 * @param members empty unless it leads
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

    /** If not, it has only been given its id, and must ask again with that. */
    public boolean isAdmitted() {
        return generation >= 0;
    }
}
