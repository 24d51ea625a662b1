package io.millrace.core.groups.share;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.common.ClientInfo;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A ShareGroupHeartbeat, which also joins and leaves.
 *
 * @param topics null if they are unchanged
 */
public record ShareHeartbeat(
        String memberId,
        int epoch,
        ClientInfo client,
        @Nullable String rack,
        @Nullable Set<String> topics) {
    public static final int JOINING = 0;
    public static final int LEAVING = -1;
    private static final int MAX_MEMBER_ID_CHARS = 256;

    public static Outcome<Done> checkMemberId(String memberId) {
        return memberId.isBlank() || memberId.length() > MAX_MEMBER_ID_CHARS
                ? invalid("A member's id has 1 to " + MAX_MEMBER_ID_CHARS + " characters.")
                : Done.OK;
    }

    Outcome<Done> check() {
        if (rack != null && rack.isBlank()) {
            return invalid("A member's rack cannot be empty.");
        }
        if (epoch < LEAVING) {
            return invalid("A member's epoch cannot be " + epoch + ".");
        }
        return epoch == JOINING && (topics == null || topics.isEmpty())
                ? invalid("A member that joins must name its topics.")
                : checkMemberId(memberId);
    }

    private static Outcome<Done> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
