package io.millrace.system.compatibility;

import static io.millrace.system.share.RawShareMember.ACCEPT;
import static io.millrace.system.share.RawShareMember.REJECT;
import static io.millrace.system.share.RawShareMember.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import io.millrace.system.share.RawShareMember;
import io.millrace.system.share.RawShareMember.Delivery;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;

/** A share group on the topic {@code events} of {@link SampleData}, with finished records between unfinished ones. */
final class SampleQueue {
    private SampleQueue() {}

    static void write(Address broker, Admin admin) throws Exception {
        admin.alterShareGroupOffsets("queue", Map.of(new TopicPartition("events", 0), 1L))
                .all()
                .get();
        try (var member = new RawShareMember(broker, admin, "queue", "events")) {
            member.takeExactly(3);
            member.settle(1, 3, RELEASE, ACCEPT, REJECT);
        }
    }

    static void check(Address broker, Admin admin) throws Exception {
        try (var member = new RawShareMember(broker, admin, "queue", "events")) {
            assertThat(member.takeExactly(2)).containsExactly(new Delivery(1, 2), new Delivery(4, 1));
        }
    }
}
