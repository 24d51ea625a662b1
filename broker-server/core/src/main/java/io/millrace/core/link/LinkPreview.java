package io.millrace.core.link;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.SourceClient;
import io.millrace.metadata.access.Acl;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * What a new link would copy.
 *
 * @param problem why the source cannot be read; empty if it can
 * @param notes what does not carry over, apart from that of single topics
 */
public record LinkPreview(String problem, List<PlannedTopic> topics, int groups, int acls, List<String> notes) {
    static LinkPreview failed(String problem) {
        return new LinkPreview(problem, List.of(), 0, 0, List.of());
    }

    /** Asks the source for the rest. Call it on the client's loop. */
    static CompletableFuture<LinkPreview> of(
            TopicSync.Selection selection, SourceClient source, boolean hasAuthorizer) {
        var acls = source.acls();
        var users = source.countScramUsers();
        var quotas = source.countQuotas();
        var groups = Futures.map(selection.metadata().brokers(), source::groups);
        return CompletableFuture.allOf(acls, users, quotas, groups).thenApply(done -> {
            var notes = new ArrayList<String>();
            NavigableSet<String> names = selection.topics().stream()
                    .filter(topic -> topic.problem().isEmpty())
                    .map(PlannedTopic::name)
                    .collect(Collectors.toCollection(TreeSet::new));
            List<Acl> all = acls.join().orElse(List.of());
            int copied = (int) all.stream()
                    .filter(acl -> hasAuthorizer && AclSync.concerns(acl, names))
                    .count();
            note(
                    notes,
                    acls.join().map(List::size).map(count -> count - copied),
                    "ACL(s)",
                    hasAuthorizer ? "those on the cluster and on other topics" : "this cluster has no authorizer");
            note(notes, users.join(), "SCRAM user(s)", "Kafka does not give out their secrets, so create them again");
            note(notes, quotas.join(), "quota(s)", "set them with kafka-configs.sh");
            groups.join().stream()
                    .filter(listed -> !listed.isOk())
                    .findFirst()
                    .ifPresent(refusal -> notes.add("Not all groups can be listed. " + refusal.message()));
            if (acls.join().error() == ErrorCode.CLUSTER_AUTHORIZATION_FAILED) {
                notes.add(
                        "Not copied: the offsets of groups that the link's user may not describe. The source does not even list those.");
            }
            notes.add(
                    "Not copied: transactional ids, the members and configs of groups, share groups, and the brokers' configs.");
            return new LinkPreview(
                    "",
                    selection.topics(),
                    groups.join().stream()
                            .mapToInt(listed -> listed.orElse(List.of()).size())
                            .sum(),
                    copied,
                    notes);
        });
    }

    private static void note(List<String> notes, Outcome<Integer> count, String what, String why) {
        if (!count.isOk()) {
            notes.add("Not copied: any " + what + ". " + count.message());
        } else if (count.value() > 0) {
            notes.add("Not copied: " + count.value() + " " + what + ": " + why + ".");
        }
    }
}
