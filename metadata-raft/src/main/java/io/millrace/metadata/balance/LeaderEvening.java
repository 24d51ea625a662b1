package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.Move;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Evens out preferred leaders, which copies nothing. A broker with too many may share no partition with one that has
 * too few, so a leadership is passed along a chain of brokers, each of which takes one and gives another.
 */
final class LeaderEvening {
    private final Round round;
    private final Layout layout;
    private final TopicSurplus surplus;

    /** Hosts from which no chain leads to one with fewer. */
    private final Set<Host> blocked = new HashSet<>();

    LeaderEvening(Round round) {
        this.round = round;
        this.layout = round.layout;
        this.surplus = new TopicSurplus(layout);
    }

    void evenOut() {
        for (List<Host> chain = nextChain(); !chain.isEmpty() && round.mayReorder(); chain = nextChain()) {
            for (int link = 1; link < chain.size(); link++) {
                Host from = chain.get(link - 1);
                Host to = chain.get(link);
                Item item = requireNonNull(surplus.pick(
                        from,
                        to,
                        (each, host) -> each.leader() == host,
                        each -> each.leader() == from && each.hosts.contains(to),
                        Item::leaderTraffic));
                round.move(item, item.ledBy(to), Move.Cause.LEADER_COUNTS);
            }
        }
    }

    private List<Host> nextChain() {
        List<Host> busiestFirst =
                layout.takers.stream().sorted(Host.BY_LEADERS.reversed()).toList();
        for (Host from : busiestFirst) {
            int fewest = busiestFirst.get(busiestFirst.size() - 1).leaders;
            List<Host> chain = from.leaders - fewest > 1 && !blocked.contains(from) ? chainFrom(from) : List.of();
            if (!chain.isEmpty()) {
                return chain;
            }
        }
        return List.of();
    }

    /** Breadth first, so that the fewest leaders change. */
    private List<Host> chainFrom(Host source) {
        var reachedFrom = new LinkedHashMap<>(Map.of(source, source));
        for (List<Host> level = List.of(source); !level.isEmpty(); ) {
            level = successors(level, reachedFrom);
            Optional<Host> end = level.stream().min(Host.BY_LEADERS).filter(host -> source.leaders - host.leaders > 1);
            if (end.isPresent()) {
                var chain = new ArrayList<>(List.of(end.get()));
                while (chain.get(0) != source) {
                    chain.add(0, requireNonNull(reachedFrom.get(chain.get(0))));
                }
                return chain;
            }
        }
        blocked.addAll(reachedFrom.keySet());
        return List.of();
    }

    private static List<Host> successors(List<Host> level, Map<Host, Host> reachedFrom) {
        var next = new ArrayList<Host>();
        for (Host from : level) {
            for (Item item : from.movable) {
                for (int slot = 1; item.leader() == from && slot < item.hosts.size(); slot++) {
                    if (reachedFrom.putIfAbsent(item.hosts.get(slot), from) == null) {
                        next.add(item.hosts.get(slot));
                    }
                }
            }
        }
        return next;
    }
}
