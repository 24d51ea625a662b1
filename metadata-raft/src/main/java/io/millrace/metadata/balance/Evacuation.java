package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import java.util.ArrayList;
import java.util.Comparator;

/** Finds new homes for the replicas of brokers that are gone or draining, hand-placed ones too. */
final class Evacuation {
    /** Long enough for a restart, after which the copy goes on where it was. */
    private static final long STALL_PATIENCE_MS = 60_000;

    private final Round round;
    private final Layout layout;
    private final BalanceSettings settings;

    /** Of the brokers that should be up and hold replicas. */
    private final long down;

    private final long expected;

    Evacuation(Round round, BalanceSettings settings) {
        this.round = round;
        this.layout = round.layout;
        this.settings = settings;
        this.down = layout.hosts.stream()
                .filter(host -> host.registered && !host.active && !host.draining && host.replicas > 0)
                .count();
        this.expected = down + layout.hosts.stream().filter(host -> host.active).count();
    }

    static boolean isGone(Host host, BalanceSettings settings) {
        return !host.registered || (!host.active && host.steadyMs >= settings.repairDelayMs());
    }

    void plan() {
        var leaving = new ArrayList<Item>();
        for (Item item : layout.items) {
            if (!item.movable && !takeBackIfStalled(item) && item.hosts.stream().anyMatch(this::mustBeLeft)) {
                leaving.add(item);
            }
        }
        leaving.sort(Comparator.comparingInt(item -> item.state.isr().size()));
        for (Item item : leaving) {

            if (!round.isPartial()) {
                item.hosts.stream().filter(this::mustBeLeft).toList().forEach(host -> evacuate(item, host));
            }
        }
    }

    private boolean mustBeLeft(Host host) {
        return host.draining || isGone(host, settings);
    }

    /** The next plan then finds another place, if there is still need. */
    private boolean takeBackIfStalled(Item item) {
        Move move = item.state.move();
        boolean stalled = move != null
                && move.cause().isBalancers()
                && item.hosts.stream()
                        .anyMatch(host ->
                                item.state.isNewcomer(host.id) && !host.active && host.steadyMs >= STALL_PATIENCE_MS);
        if (move != null && stalled) {
            round.move(item, move.origin().stream().map(layout::host).toList(), Move.Cause.UNDO);
        }
        return stalled;
    }

    private void evacuate(Item item, Host from) {
        boolean drains = from.draining && from.registered;
        String held = (drains ? "The drain of broker " : "Repair for broker ") + from.id + " is held back: ";
        // So many at once are more likely cut off than dead, and copying all of it would swamp the rest.
        if (from.registered && !drains && down * 100 > expected * settings.repairMaxDownPercent()) {
            round.hold(
                    item,
                    held + down + " of " + expected + " brokers are down, more than repair.max.down.percent allows");
            return;
        }
        if (!item.state.hasLeader()) {
            round.hold(item, held + "there is no leader to copy from");
            return;
        }
        Host to = layout.homeFor(item, from);
        if (to == null) {
            round.hold(
                    item,
                    held
                            + (item.hosts.containsAll(layout.takers)
                                    ? "every running broker has a replica already; add a broker"
                                    : "the disks would be more than " + settings.maxDiskPercent() + "% full"));
        } else if (round.mayCopy()) {
            round.move(item, item.replacing(from, to), drains ? Move.Cause.DRAIN : Move.Cause.REPAIR);
        }
    }
}
