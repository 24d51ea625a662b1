package io.millrace.metadata.features;

import io.millrace.metadata.proto.UpgradeReport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's {@link FeatureLevel}, and what each registered broker and each voter runs.
 *
 * @param members in order of id
 * @param isAddingVoter whether a node is about to become a voter, which is not among the members yet
 */
public record UpgradeStatus(int level, int controllerId, List<Member> members, boolean isAddingVoter) {
    /** A node. Its {@code release} is null if it is not known. */
    public record Member(
            int id,
            boolean isBroker,
            boolean isVoter,
            @Nullable NodeRelease release) {}

    public static List<Member> membersOf(
            Collection<Integer> brokerIds, Collection<Integer> voterIds, IntFunction<@Nullable NodeRelease> releases) {
        var ids = new TreeSet<>(brokerIds);
        ids.addAll(voterIds);
        return ids.stream()
                .map(id -> new Member(id, brokerIds.contains(id), voterIds.contains(id), releases.apply(id)))
                .toList();
    }

    public static UpgradeStatus of(UpgradeReport report) {
        List<Member> members = report.getMembersList().stream()
                .map(member -> new Member(
                        member.getId(),
                        member.getBroker(),
                        member.getVoter(),
                        member.hasAnnouncement() ? NodeRelease.of(member.getAnnouncement()) : null))
                .toList();
        return new UpgradeStatus(report.getLevel(), report.getControllerId(), members, report.getAddingVoter());
    }

    public UpgradeReport toReport() {
        var report = UpgradeReport.newBuilder()
                .setLevel(level)
                .setControllerId(controllerId)
                .setAddingVoter(isAddingVoter);
        for (Member member : members) {
            var added = report.addMembersBuilder()
                    .setId(member.id())
                    .setBroker(member.isBroker())
                    .setVoter(member.isVoter());
            if (member.release() != null) {
                added.setAnnouncement(member.release().toAnnouncement());
            }
        }
        return report.build();
    }

    /** The highest level that any node supports. An upgrade is open while that is above the cluster's level. */
    public int targetLevel() {
        return members.stream()
                .map(Member::release)
                .filter(Objects::nonNull)
                .mapToInt(NodeRelease::maxLevel)
                .reduce(level, Math::max);
    }

    /** A sentence, with a remedy, for each thing that keeps the level from being raised to {@code target}. */
    public List<String> obstaclesTo(int target) {
        if (target <= level) {
            return List.of();
        }
        if (hasUnannouncedController()) {
            return List.of(unannouncedController(controllerId));
        }
        var obstacles = new ArrayList<String>();
        for (Member member : members) {
            NodeRelease release = member.release();
            if (release == null) {
                obstacles.add("Node " + member.id() + " is down or silent, so its release is not known. Start it, or if"
                        + " it is gone for good, run millrace broker decommission " + member.id() + ".");
            } else if (!release.supports(target)) {
                obstacles.add("Node " + member.id() + " runs " + release + ". Upgrade it.");
            }
        }
        if (isAddingVoter) {
            obstacles.add("A voter is being added. Wait for that to finish.");
        }
        return obstacles;
    }

    public static String unannouncedController(int controllerId) {
        return "The active controller, node " + controllerId + ", runs " + NodeRelease.UNANNOUNCED + ". Upgrade it.";
    }

    private boolean hasUnannouncedController() {
        return members.stream()
                .anyMatch(member -> member.id() == controllerId && NodeRelease.UNANNOUNCED.equals(member.release()));
    }
}
