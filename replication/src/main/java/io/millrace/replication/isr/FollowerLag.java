package io.millrace.replication.isr;

/**
 * How far a follower is behind its leader.
 *
 * @param records the offsets that it has yet to confirm
 * @param timeMs how long ago the leader's log last ended at an offset that the follower has confirmed; 0 if it has all
 */
public record FollowerLag(int followerId, long records, long timeMs) {
    /** Over two partitions of the same follower: the sum of the records, and the longer time. */
    public FollowerLag and(FollowerLag other) {
        return new FollowerLag(followerId, records + other.records, Math.max(timeMs, other.timeMs));
    }
}
