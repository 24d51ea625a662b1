package io.millrace.core.security;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.image.AccessRecord;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Lists, creates and deletes ACLs. DENY entries are created first and deleted last, so no step allows too much. */
public final class AclAdmin {
    /** Each filter scans all ACLs. */
    private static final int MAX_FILTERS = 1000;

    private final Authorizer authorizer;
    private final AccessStore changes;
    private final Executor io;

    AclAdmin(Authorizer authorizer, AccessStore changes, Executor io) {
        this.authorizer = authorizer;
        this.changes = changes;
        this.io = io;
    }

    public Outcome<List<Acl>> list(Permissions permissions, AclFilter filter) {
        return checkEnabled()
                .and(permissions.toDescribeCluster())
                .and(filter.check())
                .map(allowed -> matching(filter, changes.known()));
    }

    public CompletableFuture<Outcome<Done>> create(Permissions permissions, List<Acl> acls, int timeoutMs) {
        List<AccessRecord.AclChanged> records = acls.stream()
                .sorted(Comparator.comparing(Acl::allows))
                .map(acl -> new AccessRecord.AclChanged(acl, true))
                .toList();
        return AuditEvent.after(
                checkEnabled().and(permissions.toAlterCluster()).then(() -> changes.commit(records, timeoutMs)),
                outcome -> AccessAudit.ofAcls(permissions.source(), "CreateAcl", acls, outcome.error()));
    }

    /** Gives the ACLs that each filter deleted. An ACL that several filters match is listed for the first. */
    public CompletableFuture<Outcome<List<Outcome<List<Acl>>>>> delete(
            Permissions permissions, List<AclFilter> filters, int timeoutMs) {
        Outcome<Done> bounded = filters.size() <= MAX_FILTERS
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.POLICY_VIOLATION, "A request may hold at most " + MAX_FILTERS + " filters.");
        CompletableFuture<Outcome<AccessImage>> current =
                checkEnabled().and(permissions.toAlterCluster()).and(bounded).then(() -> changes.current(timeoutMs));
        return permissions
                .auditOnCluster("DeleteAcl")
                .record(current, access -> {})
                .thenComposeAsync(
                        access -> access.then(() -> deleteFrom(permissions, access.value(), filters, timeoutMs)), io);
    }

    /** Sends the matching ACLs and not the filters, so that a retry after a lost response cannot delete newer ACLs. */
    private CompletableFuture<Outcome<List<Outcome<List<Acl>>>>> deleteFrom(
            Permissions permissions, AccessImage access, List<AclFilter> filters, int timeoutMs) {
        var deleted = new HashSet<Acl>();
        List<Outcome<List<Acl>>> results = filters.stream()
                .map(filter -> filter.check()
                        .map(valid -> matching(filter, access).stream()
                                .filter(deleted::add)
                                .toList()))
                .toList();
        List<AccessRecord.AclChanged> records = deleted.stream()
                .sorted(Comparator.comparing(Acl::allows).reversed())
                .map(acl -> new AccessRecord.AclChanged(acl, false))
                .toList();
        return AuditEvent.after(
                        changes.commit(records, timeoutMs),
                        outcome -> AccessAudit.ofAcls(permissions.source(), "DeleteAcl", deleted, outcome.error()))
                .thenApply(outcome -> outcome.map(done -> results));
    }

    private Outcome<Done> checkEnabled() {
        return authorizer.isOn()
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.SECURITY_DISABLED,
                        "No Authorizer is configured: set authorizer.class.name on every node.");
    }

    private static List<Acl> matching(AclFilter filter, AccessImage access) {
        return access.acls().all().filter(filter::matches).toList();
    }
}
