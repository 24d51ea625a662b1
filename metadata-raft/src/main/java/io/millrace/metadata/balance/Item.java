package io.millrace.metadata.balance;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A partition as it would be after its move under way and those planned so far. */
final class Item {
    final Topic topic;

    /** The topic's place in the image, for counting in arrays. */
    final int topicNumber;

    final int index;
    final Partition state;

    /** The preferred leader first. */
    List<Host> hosts;

    boolean movable;
    long bytes;
    long writeRate;
    long readRate;

    Item(Topic topic, int topicNumber, int index, Partition state, List<Host> hosts) {
        this.topic = topic;
        this.topicNumber = topicNumber;
        this.index = index;
        this.state = state;
        this.hosts = hosts;
    }

    Host leader() {
        return hosts.get(0);
    }

    /** Every replica takes the writes in. The leader also sends them to the others, and serves the readers. */
    long trafficOn(Host host) {
        return writeRate + (host == leader() ? leaderTraffic() : 0);
    }

    long leaderTraffic() {
        return writeRate * (hosts.size() - 1) + readRate;
    }

    /** How many of its replicas are in that host's rack, apart from one that is leaving. */
    int rackMatesOf(Host host, @Nullable Host leaving) {
        int mates = 0;
        for (int slot = 0; slot < hosts.size(); slot++) {
            Host other = hosts.get(slot);
            mates += other != leaving && other.rack == host.rack ? 1 : 0;
        }
        return mates;
    }

    /** Whether the replica could go there without being spread over racks any worse. */
    boolean mayGo(Host from, Host to) {
        return !hosts.contains(to) && rackMatesOf(to, from) <= rackMatesOf(from, from);
    }

    List<Host> replacing(Host from, Host to) {
        return hosts.stream().map(host -> host == from ? to : host).toList();
    }

    List<Host> ledBy(Host leader) {
        return Stream.concat(Stream.of(leader), hosts.stream().filter(host -> host != leader))
                .toList();
    }

    @Override
    public String toString() {
        return topic.name() + "-" + index;
    }
}
