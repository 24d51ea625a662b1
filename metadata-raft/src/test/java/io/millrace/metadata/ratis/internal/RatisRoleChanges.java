package io.millrace.metadata.ratis.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.RaftServer;

/** Stages races inside Ratis for tests of other packages. */
public final class RatisRoleChanges {
    private RatisRoleChanges() {}

    /** Does what granting a vote does, and returns the election timer that this starts. */
    public static Thread becomeFollower(RaftServer.Division division) throws ReflectiveOperationException {
        var change = division.getClass()
                .getDeclaredMethod(
                        "changeToFollower",
                        long.class,
                        boolean.class,
                        boolean.class,
                        Object.class,
                        AtomicBoolean.class);
        change.setAccessible(true);
        change.invoke(division, 1L, true, false, "a vote", new AtomicBoolean());
        return (Thread)
                ((AtomicReference<?>) RatisMember.FOLLOWER_STATE.get(RatisMember.SERVER_ROLE.get(division))).get();
    }
}
