package io.millrace.system.share;

import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;

/** For tests whose members send their own requests to one broker. */
abstract class OneBrokerQueues {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, Queues.SETTINGS);

    static StockClients clients;
    static Queues queues;

    private final List<RawShareMember> members = new ArrayList<>();

    @BeforeAll
    static void connect() {
        clients = new StockClients(CLUSTER.bootstrapServers());
        queues = new Queues(clients);
    }

    @AfterAll
    static void disconnect() {
        clients.close();
    }

    @AfterEach
    void closeMembers() throws IOException {
        for (RawShareMember member : members) {
            member.close();
        }
    }

    static String queue(String... settings) throws Exception {
        return queues.create(List.of(List.of(1)), Map.of(), settings);
    }

    RawShareMember member(String name) throws Exception {
        var member = new RawShareMember(CLUSTER.address(1), clients.admin, name, name);
        members.add(member);
        return member;
    }

    static List<Long> offsets(List<RawShareMember.Delivery> deliveries) {
        return deliveries.stream().map(RawShareMember.Delivery::offset).toList();
    }
}
