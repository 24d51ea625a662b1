package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.GROUP;
import static io.millrace.core.groups.GroupFixture.REBALANCE_MS;
import static io.millrace.core.groups.GroupFixture.SESSION_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.coordinator.Response;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** A broken invariant stops the node, so neither requests that ignore the protocols nor missing records may break one. */
class GroupInvariantsTest {
    private Random random;
    private GroupFixture group;
    private List<Response<?>> responses;

    @Property(seed = "345", tries = 300)
    void arbitraryRequestsAreAllAnsweredAndLeaveNothingBehind(@ForAll long seed) {
        random = new Random(seed);
        group = new GroupFixture();
        responses = new ArrayList<>();
        // Each history leans towards one protocol, so that groups of both types get far.
        int classicShare = 1 + random.nextInt(20);
        for (int step = 0; step < 200; step++) {
            if (random.nextInt(8) == 0) {
                disturb();
            } else if (random.nextInt(20) < classicShare) {
                sendClassicRequest(anyMember());
            } else {
                sendConsumerHeartbeat(anyMember());
            }
            if (group.state.describe(GROUP).orElse(null) instanceof ConsumerGroupDescription consumers) {
                assertThat(consumers.members().stream().flatMap(member -> member.assigned().stream()))
                        .doesNotHaveDuplicates();
                assertThat(consumers.members())
                        .allMatch(member -> member.identity().generation() <= consumers.epoch());
            }
        }

        group.log.advance(3 * 3_600_000);
        assertThat(responses).noneMatch(Response::isPending);
        assertThat(group.state.list()).isEmpty();
        assertThat(group.log.usedBytes()).isZero();
    }

    private void disturb() {
        switch (random.nextInt(6)) {
            case 0 -> group.log.compact();
            case 1 -> {
                boolean isDamaged = random.nextBoolean();
                group.log.lose(record -> isDamaged && random.nextInt(4) == 0);
                responses.clear();
                group.failOver();
            }
            case 2 -> {
                group.log.deleteTopic("t");
                group.log.growTopic("t", 1 + random.nextInt(6));
                group.state.onTopicsChanged(true);
            }
            case 3 -> group.state.delete(GROUP);
            default -> group.log.advance(random.nextInt(SESSION_MS));
        }
    }

    private void sendClassicRequest(MemberIdentity member) {
        switch (random.nextInt(9)) {
            case 0, 1, 2, 3 ->
                responses.add(group.join(
                        random.nextInt(4) == 0 ? "" : member.memberId(),
                        member.instanceId(),
                        random.nextInt(4) == 0,
                        random.nextInt(8) == 0 ? "sticky" : "range"));
            case 4, 5 ->
                responses.add(group.sync(
                        member,
                        members().stream()
                                .collect(Collectors.toMap(MemberIdentity::memberId, any -> anyPartitions()))));
            case 6 -> group.classicHeartbeat(member);
            case 7 -> group.commit(member, 0, 1);
            default -> ClassicGroups.leave(group.state.groups(), GROUP, List.of(member, anyMember()));
        }
    }

    private void sendConsumerHeartbeat(MemberIdentity member) {
        int epoch = random.nextInt(3) == 0 ? anyOf(0, 0, 0, -1, -2) : member.generation();
        group.heartbeat(new ConsumerHeartbeat(
                new MemberIdentity(member.memberId(), member.instanceId(), epoch),
                new ClientInfo("c", "h"),
                null,
                anyOf(REBALANCE_MS, REBALANCE_MS, 0, -5),
                anyOf(Set.of("t"), Set.of("t"), Set.of()),
                anyOf(null, "", "t.*"),
                anyOf(null, "range", "uniform"),
                epoch == 0 ? Set.of() : anyOf(null, anyPartitions()),
                null));
    }

    private MemberIdentity anyMember() {
        List<MemberIdentity> members = members();
        return members.isEmpty() || random.nextInt(4) == 0
                ? new MemberIdentity(anyOf("a", "b", "c"), anyOf(null, null, "i", "j"), random.nextInt(3))
                : members.get(random.nextInt(members.size()));
    }

    private List<MemberIdentity> members() {
        GroupDescription description = group.state.describe(GROUP).orElse(null);
        if (description instanceof ConsumerGroupDescription consumers) {
            return consumers.members().stream()
                    .map(ConsumerGroupDescription.Member::identity)
                    .toList();
        }
        return ClassicGroups.snapshot(group.state.groups(), GROUP).stream()
                .flatMap(classic -> classic.members().stream()
                        .map(member -> new MemberIdentity(
                                member.id(),
                                member.request().instanceId(),
                                classic.generation().number())))
                .toList();
    }

    private Set<PartitionId> anyPartitions() {
        Topic topic = group.log.image().topic("t");
        return IntStream.range(0, topic.partitionCount())
                .filter(any -> random.nextInt(3) == 0)
                .mapToObj(index -> new PartitionId(topic.id(), index))
                .collect(Collectors.toSet());
    }

    @SafeVarargs
    private <T> T anyOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
