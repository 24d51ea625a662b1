package io.millrace.core.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Strings;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.ShareLoad;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalShareLoadsTest {
    @Test
    void partitionsAreSummedByGroupAndTopic() {
        assertThat(LocalShareLoads.sum(
                                List.of(load("g", "t", 0, ""), load("g", "t", 1, "held up"), load("g", "u", 0, "")))
                        .sums())
                .containsExactly(
                        new ShareLoadSums.Sum("g", "t", 2, 4, 6, 1), new ShareLoadSums.Sum("g", "u", 1, 2, 3, 0));
    }

    @ParameterizedTest
    @CsvSource({"10500, 10, 10000", "100, 30000, 70"})
    void beyondTheBoundsASumWithAProblemIsKept(int groups, int idChars, int kept) {
        var loads = new ArrayList<ShareLoad>();
        for (int index = 0; index < groups; index++) {
            loads.add(load(Strings.padStart(Integer.toString(index), idChars, '0'), "t", 0, ""));
        }
        loads.add(load("z", "t", 0, "held up"));

        ShareLoadSums sums = LocalShareLoads.sum(loads);
        assertThat(sums.sums()).hasSize(kept).anyMatch(sum -> sum.groupId().equals("z"));
        assertThat(sums.omitted()).isEqualTo(loads.size() - kept);
    }

    private static ShareLoad load(String group, String topic, int partition, String problem) {
        return ShareLoad.newBuilder()
                .setGroup(group)
                .setPlace(Place.newBuilder().setTopic(topic).setPartition(partition))
                .setInFlight(1)
                .setWaiting(2)
                .setDeadLettersPending(3)
                .setProblem(problem)
                .build();
    }
}
