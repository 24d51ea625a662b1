package io.millrace.core.groups;

import static io.millrace.core.groups.GroupFixture.SESSION_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Consumers that follow KIP-848, with lost responses, slow revocations, crashes, a growing topic and failovers. */
class ReconciliationPropertiesTest {
    private GroupFixture group;
    private List<Client> clients;

    private final class Client {
        final String id;
        int epoch;
        Set<PartitionId> reading = Set.of();

        Client(String id) {
            this.id = id;
        }

        void heartbeat(boolean losesResponse, boolean revokesSlowly) {
            Outcome<HeartbeatResult> response = group.heartbeat(id, epoch, epoch == 0 ? Set.of() : reading);
            if (losesResponse) {
                return;
            }
            if (!response.isOk()) {
                assertThat(response.error()).isEqualTo(ErrorCode.FENCED_MEMBER_EPOCH);
                epoch = 0;
                reading = Set.of();
                return;
            }
            assertThat(response.value().epoch()).isGreaterThanOrEqualTo(epoch);
            epoch = response.value().epoch();
            var next = new HashSet<>(response.value().assignment());
            if (revokesSlowly) {
                next.addAll(reading);
            }
            reading = next;
        }
    }

    @Property(seed = "848", tries = 200)
    void noPartitionIsEverReadTwiceAndInTheEndEachIsReadOnce(@ForAll long seed) {
        var random = new Random(seed);
        group = new GroupFixture();
        clients = new ArrayList<>();
        List<PartitionId> partitions = group.partitions;
        clients.add(new Client("first"));
        for (int step = 0; step < 150; step++) {
            Client client = clients.get(random.nextInt(clients.size()));
            int choice = random.nextInt(30);
            if (choice < 2) {
                clients.add(new Client("m" + step));
            } else if (choice < 4 && clients.size() > 1) {
                clients.remove(client);
                if (random.nextBoolean()) {
                    group.heartbeat(client.id, ConsumerHeartbeat.LEAVING, Set.of());
                }
            } else if (choice == 4) {
                partitions = group.log.growTopic("t", partitions.size() + 1);
                group.state.onTopicsChanged(false);
            } else if (choice == 5) {
                group.log.compact();
                group.failOver();
            } else {
                client.heartbeat(random.nextInt(5) == 0, random.nextBoolean());
            }
            assertThat(beingRead()).doesNotHaveDuplicates();
        }

        // The sessions of the crashed members end meanwhile.
        for (int elapsedMs = 0; elapsedMs < 2 * SESSION_MS; elapsedMs += 5000) {
            clients.forEach(client -> client.heartbeat(false, false));
            assertThat(beingRead()).doesNotHaveDuplicates();
            group.log.advance(5000);
        }
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
        assertThat(beingRead()).containsExactlyInAnyOrderElementsOf(partitions);
    }

    private List<PartitionId> beingRead() {
        return clients.stream().flatMap(client -> client.reading.stream()).toList();
    }
}
