package io.millrace.core.audit;

import io.millrace.common.ErrorCode;
import io.millrace.core.logging.LineBudget;
import io.millrace.core.logging.LogFields;
import io.millrace.core.logging.OmittedLines;
import io.millrace.core.logging.RequestSource;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the audit log, which docs/logging.md describes. Each kind of refusal has a budget of its own, and changes share
 * none with them, so a flood of refusals cannot hide a change. The budgets belong to the process, as the log does.
 */
public final class AuditLog {
    public static final String LOGGER = "io.millrace.audit";

    private static final Logger LOG = LoggerFactory.getLogger(LOGGER);
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Duration COUNT_DELAY = Duration.ofSeconds(10);
    private static final int MAX_REFUSAL_CHARS = 1000;

    /** {@code Permissions} has logged these already, as denials. */
    private static final Set<ErrorCode> DENIALS = EnumSet.of(
            ErrorCode.TOPIC_AUTHORIZATION_FAILED,
            ErrorCode.GROUP_AUTHORIZATION_FAILED,
            ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
            ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);

    /** After any other error, nothing has changed. */
    private static final Set<ErrorCode> MAY_HAVE_CHANGED = EnumSet.of(
            ErrorCode.NONE, ErrorCode.REQUEST_TIMED_OUT, ErrorCode.LEADERSHIP_LOST, ErrorCode.UNKNOWN_SERVER_ERROR);

    private record RefusalLimit(LineBudget budget, OmittedLines omitted) {
        RefusalLimit(String kind, int perKey) {
            this(new LineBudget(perKey, 300, MINUTE), new OmittedLines(LOG, kind, COUNT_DELAY));
        }

        boolean admit(RequestSource source) {
            boolean isAdmitted = budget.take(source.caller() + " " + source.api()) == LineBudget.Verdict.WRITE;
            if (!isAdmitted) {
                omitted.add(source);
            }
            return isAdmitted;
        }
    }

    private static final RefusalLimit AUTHENTICATIONS = new RefusalLimit("authentication", 30);
    private static final RefusalLimit AUTHORIZATIONS = new RefusalLimit("authorization", 30);
    private static final RefusalLimit FAILED_CHANGES = new RefusalLimit("failed_change", 100);

    private static final LineBudget CHANGES = new LineBudget(1000, 10_000, MINUTE);
    private static final FoldedChanges FOLDED = new FoldedChanges(LOG);

    private static final LineBudget COMMITS = new LineBudget(10, 10_000, Duration.ofMinutes(10));
    private static final OmittedLines REPEATED_COMMITS = new OmittedLines(LOG, "repeated_commit", MINUTE);

    private AuditLog() {}

    public static boolean isOn() {
        return LOG.isInfoEnabled();
    }

    /** {@code reason} must hold no secret. */
    public static void authenticationFailed(RequestSource source, String reason) {
        if (isOn() && AUTHENTICATIONS.admit(source)) {
            write(source.addTo(new LogFields().add("event", "authentication"))
                    .add("outcome", "FAILED")
                    .add("reason", reason));
        }
    }

    /** {@code operation} is the ACL operation that the caller lacks. */
    public static void denied(RequestSource source, String operation, String resourceType, String resource) {
        if (isOn() && AUTHORIZATIONS.admit(source)) {
            write(source.addTo(new LogFields().add("event", "authorization"))
                    .add("operation", operation)
                    .add("resource_type", resourceType)
                    .add("outcome", "DENIED")
                    .add("resource", resource));
        }
    }

    /** Writes the counts and folded changes that wait for their timers. Call it when a node stops. */
    public static void flush() {
        FOLDED.flush();
        for (RefusalLimit limit : List.of(AUTHENTICATIONS, AUTHORIZATIONS, FAILED_CHANGES)) {
            limit.omitted().flush();
            // The next node in this process must not start with a spent budget.
            limit.budget().beginPeriod();
        }
        REPEATED_COMMITS.flush();
    }

    /**
     * Whether to log a commit that names no member. The protocol does not tell an offset reset from the periodic commit
     * of a consumer that assigns its own partitions, so a client's repeated commits for one group are only counted.
     */
    static boolean admitCommit(RequestSource source, String groupId) {
        // Hashed, since either id may take 32 KiB.
        String key = source.caller() + " " + source.clientId().hashCode() + " " + groupId.hashCode();
        boolean isRepeated = COMMITS.take(key) == LineBudget.Verdict.KEY_EXHAUSTED;
        if (isRepeated) {
            REPEATED_COMMITS.add(source);
        }
        return !isRepeated;
    }

    static boolean mayHaveChanged(ErrorCode error) {
        return MAY_HAVE_CHANGED.contains(error);
    }

    static void changed(ChangeHeader header, String resource, Consumer<LogFields> details) {
        if (CHANGES.take(header.source().caller() + " " + header.operation()) == LineBudget.Verdict.WRITE) {
            write(header, new LogFields(), resource, details);
        } else {
            FOLDED.add(header, resource);
        }
    }

    static void failed(ChangeHeader header, ErrorCode error, String resource, Consumer<LogFields> details) {
        if (!DENIALS.contains(error) && FAILED_CHANGES.admit(header.source())) {
            write(header, new LogFields(MAX_REFUSAL_CHARS), resource, details);
        }
    }

    private static void write(ChangeHeader header, LogFields line, String resource, Consumer<LogFields> details) {
        details.accept(header.addTo(line).add("resource", resource));
        write(line);
    }

    private static void write(LogFields line) {
        LOG.info("{}", line.toString());
    }
}
