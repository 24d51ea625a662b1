package io.millrace.core.groups.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.common.Uuids;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class CurrentAssignmentTest {
    private static final List<PartitionId> ALL = IntStream.range(0, 6)
            .mapToObj(index -> new PartitionId(Uuids.ZERO, index))
            .toList();

    @Property(seed = "848", tries = 300)
    void noPartitionIsEverReadByTwoAndAllReachTheirTargets(@ForAll long seed) {
        var random = new Random(seed);
        var members =
                new ArrayList<>(Stream.generate(CurrentAssignment::new).limit(3).toList());
        var reading = new ArrayList<>(Collections.nCopies(3, Set.<PartitionId>of()));
        var owners = new PartitionOwners();
        int epoch = 0;
        for (int step = 0; step < 112; step++) {
            boolean isCalm = step >= 100;
            if (step == 0 || (!isCalm && random.nextInt(8) == 0)) {
                epoch++;
                var targets = ALL.stream().collect(Collectors.groupingBy(any -> random.nextInt(3), Collectors.toSet()));
                IntStream.range(0, 3).forEach(i -> members.get(i).setTarget(targets.getOrDefault(i, Set.of())));
            }
            int i = isCalm ? step % 3 : random.nextInt(3);
            // Each step may be the first under a new coordinator.
            members.get(i).releaseHeld(owners);
            members.set(i, CurrentAssignment.of(members.get(i).toProto().build()));
            CurrentAssignment member = members.get(i);
            assertThat(member.claimHeld(owners)).isTrue();

            member.reconcile(epoch, isCalm || random.nextBoolean() ? reading.get(i) : null, owners);

            // A member takes new partitions at once, and may be slow to let go of old ones.
            var now = new HashSet<>(member.assigned());
            if (!isCalm && random.nextBoolean()) {
                now.addAll(reading.get(i));
            }
            reading.set(i, now);
            assertThat(reading.stream().flatMap(Set::stream)).doesNotHaveDuplicates();
        }
        int lastEpoch = epoch;
        assertThat(members).allMatch(member -> member.isStableIn(lastEpoch));
    }

    @Test
    void aMemberEpochThatWouldFallBreaksAnInvariant() {
        var member = CurrentAssignment.stable(5, Set.of());

        assertThatIllegalStateException()
                .isThrownBy(() -> member.reconcile(4, Set.of(), new PartitionOwners()))
                .withMessageContaining("epoch 5");
    }

    @Test
    void releasingAnotherMembersPartitionBreaksAnInvariant() {
        var owners = new PartitionOwners();
        CurrentAssignment.stable(1, Set.of(ALL.get(0))).claimHeld(owners);

        assertThatIllegalStateException()
                .isThrownBy(
                        () -> CurrentAssignment.stable(1, Set.of(ALL.get(0))).releaseHeld(owners))
                .withMessageContaining("does not own");
    }
}
