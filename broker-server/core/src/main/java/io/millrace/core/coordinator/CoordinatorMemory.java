package io.millrace.core.coordinator;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.Topic;
import io.millrace.net.LogRateLimiter;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the heap that one coordinator takes on a broker, using estimates of its objects. The broker may fill only the
 * fraction of the capacity that equals led partitions over held replicas, so it has room to lead them all after a
 * failover. Thread-safe.
 */
public final class CoordinatorMemory {
    private static final Logger LOG = LoggerFactory.getLogger(CoordinatorMemory.class);

    /**
     * Existing groups and transactional ids may exceed the limit by this factor, so they work on when new ones are
     * refused.
     */
    private static final double HEADROOM_FOR_EXISTING = 1.5;

    /**
     * State that was accepted under other leaders, or with a larger heap, is loaded up to this multiple of the
     * capacity.
     */
    private static final int HEADROOM_FOR_LOADING = 2;

    private static final int STRING_BYTES = 48;

    private final String name;
    private final String contents;
    private final long capacityBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final LogRateLimiter logLimiter = new LogRateLimiter(1);
    private volatile double share = 1;

    /**
     * @param name the coordinator's label in metrics and reports
     * @param contents what the state is called in error messages
     */
    public CoordinatorMemory(String name, String contents, long capacityBytes) {
        this.name = name;
        this.contents = contents;
        this.capacityBytes = capacityBytes;
    }

    /** The heap of a string: one byte for each character, or two if any character is outside Latin-1. */
    public static long sizeOf(@Nullable String text) {
        if (text == null || text.isEmpty()) {
            return 0;
        }
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return STRING_BYTES + 2L * text.length();
            }
        }
        return STRING_BYTES + (long) text.length();
    }

    public String name() {
        return name;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    /** Above this limit, new groups and transactional ids are refused. */
    public long limitBytes() {
        return (long) (share * capacityBytes);
    }

    long maxLoadableBytes() {
        return HEADROOM_FOR_LOADING * capacityBytes;
    }

    void onPartitionsChanged(Topic topic, int brokerId) {
        long held = topic.partitions().stream()
                .filter(each -> each.replicas().contains(brokerId))
                .count();
        long led = topic.partitions().stream()
                .filter(each -> each.leader() == brokerId)
                .count();
        share = led == 0 ? 1 : (double) led / held;
    }

    private String explain(long limit) {
        return "This broker's " + contents + " take " + usedBytes() + " bytes, and its heap has room for " + limit
                + ". Delete those that are unused, or raise -Xmx in KAFKA_HEAP_OPTS.";
    }

    /** The heap of one partition's state. Use it only on the partition's shard. */
    public final class Account {
        private long bytes;
        private boolean isClosed;

        public void add(long change) {
            if (!isClosed && change != 0) {
                bytes += change;
                Invariants.check(bytes >= 0, "a coordinator frees more memory than it has counted");
                usedBytes.addAndGet(change);
            }
        }

        /**
         * Refuses growth beyond the limit with {@code error}. The reason is also logged, since some responses have no
         * message.
         */
        public Outcome<Done> checkGrowth(long moreBytes, boolean isExisting, ErrorCode error) {
            long limit = (long) (limitBytes() * (isExisting ? HEADROOM_FOR_EXISTING : 1));
            if (moreBytes <= 0 || usedBytes() + moreBytes <= limit) {
                return Done.OK;
            }
            String reason = explain(limit);
            if (logLimiter.allowOne()) {
                LOG.warn("Refusing {} more bytes of state. {}", moreBytes, reason);
            }
            return Outcome.refused(error, reason);
        }

        /** Throws {@link IllegalStateException} if loading more could run the broker out of heap. */
        void checkLoadable() {
            long limit = maxLoadableBytes();
            if (usedBytes() > limit) {
                throw new IllegalStateException(explain(limit));
            }
        }

        void close() {
            add(-bytes);
            isClosed = true;
        }
    }
}
