package io.millrace.core.groups.share;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.PartitionId;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ShareAssignorTest {
    @Property(seed = "932", tries = 300)
    void everyPartitionHasTwoMembersIfThereAreTwoAndEveryMemberHasWork(
            @ForAll @IntRange(min = 1, max = 3000) int partitions, @ForAll @IntRange(min = 1, max = 200) int members) {
        var topic = new UUID(1, 1);
        var readers = new int[partitions];
        for (int rank = 0; rank < members; rank++) {
            Set<PartitionId> assigned =
                    ShareAssignor.partitionsOf(List.of(ShareAssignor.window(topic, partitions, rank, members)));
            assertThat(assigned.size()).isBetween(Math.min(32, partitions), Math.max(32, 2 * partitions / members + 1));
            assigned.forEach(partition -> readers[partition.index()]++);
        }
        assertThat(Arrays.stream(readers).min().orElseThrow()).isGreaterThanOrEqualTo(Math.min(2, members));
    }
}
