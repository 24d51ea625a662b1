package io.millrace.core.groups.classic;

/**
 * One round of a classic group. Its protocol and leader are empty if it has no members.
 *
 * @param sinceMs when it began
 */
public record Generation(int number, String protocolType, String protocol, String leaderId, long sinceMs) {
    Generation ledBy(String memberId) {
        return new Generation(number, protocolType, protocol, memberId, sinceMs);
    }
}
