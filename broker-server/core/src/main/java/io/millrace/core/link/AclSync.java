package io.millrace.core.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.hash.Hashing;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.security.AccessAudit;
import io.millrace.core.security.AccessStore;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.proto.ChangeLink;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the source's ACLs here: those on the topics that a link copies, on groups and on transactional ids. ACLs on the
 * cluster stay out, since they would make the source's administrators this cluster's. It deletes only what it has created.
 */
final class AclSync {
    private static final int TIMEOUT_MS = 10_000;

    private final LinkContext context;
    private final AccessStore access;

    AclSync(LinkContext context) {
        this.context = context;
        this.access = new AccessStore(context.controller(), context::image);
    }

    static boolean concerns(Acl acl, NavigableSet<String> topics) {
        ResourcePattern pattern = acl.pattern();
        if (pattern.type() != ResourceType.TOPIC) {
            return pattern.type() != ResourceType.CLUSTER && !topics.isEmpty();
        }
        String candidate =
                pattern.name().equals(ResourcePattern.WILDCARD) ? topics.ceiling("") : topics.ceiling(pattern.name());
        return candidate != null && pattern.covers(candidate);
    }

    /** @param topics those that are copied, and not promoted */
    CompletableFuture<Outcome<Done>> run(long linkId, NavigableSet<String> topics) {
        Outcome<ClusterLink> found = context.image().links().withId(linkId);
        if (topics.isEmpty() || !found.isOk()) {
            return completedFuture(Done.OK);
        }
        ClusterLink link = found.value();
        return context.then(context.sources().of(link).acls(), sourceAcls -> {
            Set<Acl> wanted = Set.copyOf(sourceAcls);
            Set<Acl> own = context.image().access().acls().all().collect(Collectors.toCollection(TreeSet::new));
            List<Acl> added = sourceAcls.stream()
                    .filter(acl -> concerns(acl, topics) && !own.contains(acl))
                    .toList();
            List<Acl> copied = own.stream()
                    .filter(acl -> link.copiedAcls().contains(fingerprint(acl)))
                    .toList();
            Map<Boolean, List<Acl>> isRemoved = copied.stream()
                    .collect(Collectors.partitioningBy(acl -> concerns(acl, topics) && !wanted.contains(acl)));
            Set<Long> tracked = Stream.concat(copied.stream(), added.stream())
                    .map(AclSync::fingerprint)
                    .collect(Collectors.toSet());
            // The link notes an ACL before creating it, and forgets it in the round after deleting it.
            var note = ChangeLink.newBuilder()
                    .setSetCopiedAcls(ChangeLink.SetCopiedAcls.newBuilder().addAllFingerprints(tracked));
            CompletableFuture<Outcome<Done>> noted = tracked.equals(link.copiedAcls())
                    ? completedFuture(Done.OK)
                    : context.change(linkId, note, TIMEOUT_MS).thenApply(outcome -> outcome.and(Done.OK));
            return context.then(noted, done -> commit(link, added, requireNonNull(isRemoved.get(true))));
        });
    }

    /** What takes rights away comes first, so that no step allows too much. */
    private CompletableFuture<Outcome<Done>> commit(ClusterLink link, List<Acl> added, List<Acl> removed) {
        List<AccessRecord.AclChanged> changes = Stream.concat(
                        added.stream().map(acl -> new AccessRecord.AclChanged(acl, true)),
                        removed.stream().map(acl -> new AccessRecord.AclChanged(acl, false)))
                .sorted(Comparator.comparing(change -> change.acl().allows() == change.isPresent()))
                .toList();
        var source = new RequestSource("", "", "", "internal", "link " + link.name(), "");
        return AuditEvent.after(access.commit(changes, TIMEOUT_MS), outcome -> {
            AccessAudit.ofAcls(source, "CreateAcl", added, outcome.error());
            AccessAudit.ofAcls(source, "DeleteAcl", removed, outcome.error());
        });
    }

    /** It is stored, so it must stay the same in later releases. */
    private static long fingerprint(Acl acl) {
        ResourcePattern pattern = acl.pattern();
        String text = String.join(
                "\0",
                String.valueOf(pattern.type().code()),
                String.valueOf(pattern.isPrefix()),
                pattern.name(),
                acl.principal(),
                acl.host(),
                String.valueOf(acl.operation().code()),
                String.valueOf(acl.allows()));
        return Hashing.sha256().hashString(text, UTF_8).asLong();
    }
}
