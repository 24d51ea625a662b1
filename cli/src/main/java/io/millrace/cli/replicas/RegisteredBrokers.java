package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import io.millrace.client.admin.Admin;
import io.millrace.common.Text;
import io.millrace.v1.BrokerDescription;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** A snapshot of the registered brokers. */
final class RegisteredBrokers {
    private final SortedMap<Integer, BrokerDescription> byId = new TreeMap<>();

    RegisteredBrokers(Admin admin) {
        admin.cluster().describe().join().getBrokersList().forEach(broker -> byId.put(broker.getId(), broker));
    }

    /** Reads the value of --broker-list. */
    static List<Integer> parseIds(String list) {
        var ids = new ArrayList<Integer>();
        for (String word : list.split(",", -1)) {
            try {
                if (!word.isBlank()) {
                    ids.add(Integer.valueOf(word.strip()));
                }
            } catch (NumberFormatException e) {
                throw new CommandFailure("--broker-list takes broker ids, as in 1,2,3, not " + Text.quote(list));
            }
        }
        return ids;
    }

    static String joined(Collection<?> items) {
        return items.stream().map(String::valueOf).collect(joining(","));
    }

    /** Sorted. */
    List<Integer> live() {
        return byId.keySet().stream().filter(this::isLive).toList();
    }

    boolean isLive(int id) {
        BrokerDescription broker = byId.get(id);
        return broker != null && !broker.getFenced();
    }

    boolean isDown(int id) {
        return byId.containsKey(id) && !isLive(id);
    }

    /** Fails the command unless the broker is live. */
    BrokerDescription requireLive(int id) {
        BrokerDescription broker = byId.get(id);
        if (broker == null) {
            throw new CommandFailure("Unknown broker id " + id + "; the live brokers are " + joined(live()));
        }
        require(isLive(id), "Broker " + id + " is down; the live brokers are " + joined(live()));
        return broker;
    }
}
