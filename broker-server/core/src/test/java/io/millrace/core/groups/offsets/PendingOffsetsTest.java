package io.millrace.core.groups.offsets;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Uuids;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PendingOffsetsTest {
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);

    /** That is the record that compaction keeps, so any other answer would change with the next load. */
    @Property(seed = "447", tries = 500)
    void theLastCommittedRecordOfTheLogWins(@ForAll long seed) {
        var random = new Random(seed);
        var pending = new PendingOffsets(bytes -> {});
        var shown = new AtomicLong(-1);
        var open = new HashMap<Long, Long>();
        long lastCommitted = -1;
        for (long position = 0; position < 40; position++) {
            long producerId = random.nextInt(3);
            int step = random.nextInt(7);
            if (step == 0) {
                pending.supersede("g", PARTITION);
                shown.set(position);
                lastCommitted = position;
            } else if (step < 4) {
                pending.add(producerId, "g", new CommittedOffset("t", Uuids.ZERO, 0, position, -1, "", 0, -1));
                open.put(producerId, position);
            } else {
                boolean commit = step > 4;
                pending.end(
                        new Marker(producerId, (short) 0, commit, 0), (group, offset) -> shown.set(offset.offset()));
                long written = requireNonNullElse(open.remove(producerId), -1L);
                lastCommitted = commit ? Math.max(lastCommitted, written) : lastCommitted;
            }
            assertThat(shown).hasValue(lastCommitted);
            assertThat(pending.contains("g", PARTITION))
                    .isEqualTo(open.values().stream().anyMatch(written -> written > shown.get()));
        }
    }
}
