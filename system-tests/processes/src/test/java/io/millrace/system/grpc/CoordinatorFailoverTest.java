package io.millrace.system.grpc;

import static io.millrace.system.grpc.ConsumeStreamClient.join;
import static io.millrace.system.grpc.ConsumeStreamClient.joined;
import static io.millrace.v1.IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testkit.TestCluster;
import io.millrace.v1.ConsumeResponse.EventCase;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.ListGroupsRequest;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class CoordinatorFailoverTest {
    @RegisterExtension
    static final TestCluster CLUSTER = GrpcStubs.clusterWithShortIntervals();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @AfterEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void aStreamAndATransactionSurviveTheLossOfTheirCoordinatorsAndLeader() {
        String group = "riders";
        int victim = CLUSTER.broker(1).groups().findCoordinator(group).join().value();
        int frontend = victim % 3 + 1;
        String id = IntStream.range(0, 100)
                .mapToObj(n -> "writer-" + n)
                .filter(each -> CLUSTER.broker(1)
                                .transactions()
                                .findCoordinator(each)
                                .join()
                                .value()
                        == victim)
                .findFirst()
                .orElseThrow();
        String topic = stubs.topicLedBy(victim);
        ConsumeStreamClient member = joined(
                        stubs, frontend, join(group, topic).setIsolation(ISOLATION_LEVEL_READ_COMMITTED))
                .untilItReads(1);
        var writer = new StubTransactionalProducer(stubs, frontend, id);
        var written = new ArrayList<String>();

        CompletableFuture<Void> stopped = new CompletableFuture<>();
        for (int round = 0, roundsAfter = 0; roundsAfter < 3; round++, roundsAfter += stopped.isDone() ? 1 : 0) {
            written.add("record " + round);
            writer.write(topic, 0, "record " + round);
            if (round == 2) {
                stopped = CompletableFuture.runAsync(() -> CLUSTER.stop(victim));
            }
            writer.commit();
            assertThat(member.untilValues(written.size())).isEqualTo(written);
            assertThat(member.commit(member.reading)
                            .until(EventCase.COMMITTED)
                            .getCommitted()
                            .getRefusal()
                            .getMessage())
                    .isEmpty();
        }
        stopped.join();

        DescribeGroupResponse after = stubs.describeGroup(frontend, group);
        assertThat(after.getGroup().getCoordinatorId()).isNotEqualTo(victim);
        assertThat(after.getMembers(0).getMember().getEpoch())
                .as("no rebalance")
                .isOne();
        assertThat(stubs.groups(frontend)
                        .listGroups(ListGroupsRequest.getDefaultInstance())
                        .getGroupsList())
                .contains(after.getGroup());
        member.leave();
        assertThat(stubs.describeGroup(frontend, group).getMembersCount()).isZero();
    }

    @Test
    void aMemberWhoseBrokerStopsCarriesOnAtAnother() {
        String topic = stubs.topicLedBy(1);
        stubs.write(topic, 0, "before");
        ConsumeStreamClient member = joined(stubs, 3, join("movers", topic));
        member.untilValues(1);
        member.commit(member.reading).until(EventCase.COMMITTED);

        CLUSTER.stop(3);
        ConsumeStreamClient resumed = joined(stubs, 2, join("movers", topic).setMemberId(member.member.getMemberId()));
        stubs.write(topic, 0, "after");

        assertThat(resumed.untilValues(1)).containsExactly("after");
        assertThat(stubs.describeGroup(1, "movers").getMembersCount()).isOne();
    }
}
