package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The moves and holds of one plan as it is drawn up, and how many more moves it may have. */
final class Round {
    final Layout layout;

    private final Map<Item, Move.Cause> moved = new LinkedHashMap<>();

    /** By reason. */
    private final Map<String, Held> held = new LinkedHashMap<>();

    private final List<String> notes = new ArrayList<>();
    private final int maxMoves;
    private int copiesLeft;
    private int changes;
    private boolean partial;

    private record Held(Item first, int count) {}

    Round(Layout layout, int maxCopies, int maxMoves) {
        this.layout = layout;
        this.copiesLeft = maxCopies;
        this.maxMoves = maxMoves;
    }

    /** Ask only with a move in hand, since a no marks the plan as partial. */
    boolean mayCopy() {
        partial |= copiesLeft <= 0;
        return copiesLeft > 0 && mayReorder();
    }

    boolean mayReorder() {
        partial |= moved.size() >= maxMoves;
        return moved.size() < maxMoves;
    }

    /** The copies under way for these causes leave that much less room. */
    void allowFor(Predicate<Move.Cause> causes) {
        for (Item item : layout.items) {
            Move move = item.state.move();
            // A move that cannot get on must not keep the others waiting.
            if (move != null && causes.test(move.cause()) && isCopying(item)) {
                copiesLeft--;
            }
        }
    }

    void move(Item item, List<Host> target, Move.Cause cause) {
        copiesLeft -= item.hosts.containsAll(target) ? 0 : 1;
        changes++;
        moved.putIfAbsent(item, cause);
        layout.assign(item, target);
    }

    /** Rises with every move, so that a caller can tell whether a step made any. */
    int changes() {
        return changes;
    }

    boolean isPartial() {
        return partial;
    }

    /** The reason is a sentence without its full stop. Partitions that share one are counted together. */
    void hold(Item item, String reason) {
        held.merge(reason, new Held(item, 1), (earlier, next) -> new Held(earlier.first(), earlier.count() + 1));
    }

    void note(String sentence) {
        notes.add(sentence);
    }

    List<String> holds() {
        var holds = new ArrayList<>(notes);
        held.forEach((reason, what) -> holds.add(reason + " (" + what.first()
                + (what.count() > 1 ? " and " + (what.count() - 1) + " more" : "") + ")."));
        return holds;
    }

    List<PlannedMove> moves() {
        var moves = new ArrayList<PlannedMove>();
        moved.forEach((item, cause) -> {
            List<Integer> from = item.state.target();
            List<Integer> to = item.hosts.stream().map(host -> host.id).toList();
            long copies = to.stream()
                    .filter(id -> !item.state.replicas().contains(id))
                    .count();
            if (!to.equals(from)) {
                moves.add(new PlannedMove(
                        new PartitionId(item.topic.id(), item.index), new Move(from, to, cause), copies * item.bytes));
            }
        });
        return moves;
    }

    private static boolean isCopying(Item item) {
        return item.state.hasLeader()
                && item.hosts.stream()
                        .anyMatch(host -> host.active
                                && item.state.isNewcomer(host.id)
                                && !item.state.isr().contains(host.id));
    }
}
