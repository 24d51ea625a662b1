package io.millrace.core.groups.classic;

/**
 * One generation of a classic group. The protocol and the leader id are empty if it has no members.
 *
 * @param sinceMs when the generation began
 */
public record Generation(int number, String protocolType, String protocol, String leaderId, long sinceMs) {
    Generation ledBy(String memberId) {
        return new Generation(number, protocolType, protocol, memberId, sinceMs);
    }
}
