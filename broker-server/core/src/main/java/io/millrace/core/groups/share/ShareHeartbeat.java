package io.millrace.core.groups.share;

import io.millrace.common.Outcome;
import io.millrace.common.ErrorCode;
import java.util.Set;
import io.millrace.core.groups.common.ClientInfo;
import org.jspecify.annotations.Nullable;
import io.millrace.common.Done;

/**
 * A ShareGroupHeartbeat, which also joins and leaves.
 *
 * @param topics null if they are unchanged
 */
public record ShareHeartbeat(String memberId, int epoch, ClientInfo client, @Nullable String rack, @Nullable Set<String> topics) {
    public static final int JOINING = 0;
    public static final int LEAVING = -1;
    public static final int MAX_MEMBER_ID_CHARS = 256;

    Outcome<Done> check() {
        if (memberId.isBlank() || memberId.length() > MAX_MEMBER_ID_CHARS) {
            return invalid("A member's id has 1 to " + MAX_MEMBER_ID_CHARS + " characters.");
        }
        if (rack != null && rack.isBlank()) {
            return invalid("A member's rack cannot be empty.");
        }
        if (epoch < LEAVING) {
            return invalid("A member's epoch cannot be " + epoch + ".");
        }
        return epoch == JOINING && (topics == null || topics.isEmpty()) ? invalid("A member that joins must name its topics.") : Done.OK;
    }

    private static Outcome<Done> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
