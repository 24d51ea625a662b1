package io.millrace.replication.isr;

/** What the ISR rules need to know of a follower that fetches in the current leader epoch. */
public interface FollowerSession {
    int followerId();

    /** The controller admits a follower to the ISR only under its current broker epoch (KIP-903). */
    long followerBrokerEpoch();

    /** The end of what the follower has appended, or flushed where the topic asks for that. */
    long confirmedOffset();

    /** Whether the follower has stored the leader's log start offset and purged offset, which a successor needs. */
    boolean hasLeadersStart();
}
