package io.millrace.replication;

import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.runtime.Dialer;
import java.util.OptionalInt;

/** How a broker's shards reach the leaders that they follow. */
public interface LeaderDialers {
    /** {@code leaderShard} is the leader's shard that should serve the connection, if the leader may be told. */
    Dialer<FollowerMessage, LeaderMessage> from(int ownShard, OptionalInt leaderShard);
}
