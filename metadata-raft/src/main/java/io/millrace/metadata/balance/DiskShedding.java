package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import java.util.Comparator;
import java.util.List;

/** Takes replicas off a disk that is nearly full, the largest first, until it is within the limit again. */
final class DiskShedding {
    private DiskShedding() {}

    static void relieve(Round round) {
        for (Host giver : round.layout.takers) {
            if (giver.spillingDirectory >= 0) {
                relieve(round, giver);
            }
        }
    }

    private static void relieve(Round round, Host giver) {
        List<Item> largestFirst = round.layout.itemsIn(giver, giver.spillingDirectory).stream()
                .filter(item -> item.hosts.contains(giver))
                .sorted(Comparator.comparingLong(item -> -item.bytes))
                .toList();
        long excessBytes = -giver.roomBytes;
        for (Item item : largestFirst) {
            Host taker = item.movable ? round.layout.homeFor(item, giver) : null;
            if (taker != null && item.mayGo(giver, taker)) {
                if (!round.mayCopy()) {
                    return;
                }
                round.move(item, item.replacing(giver, taker), Move.Cause.DISK);
                excessBytes -= item.bytes;
            }
            if (excessBytes <= 0) {
                return;
            }
        }
        round.note("The disk of broker " + giver.id
                + " is nearly full, and too little of what it holds can go elsewhere.");
    }
}
