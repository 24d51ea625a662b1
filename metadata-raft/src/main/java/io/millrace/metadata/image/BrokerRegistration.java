package io.millrace.metadata.image;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one broker process reports about itself when it registers (KIP-631).
 *
 * @param incarnation new with every start
 * @param directoryIds the ids of its log directories; one that is gone means a lost disk
 * @param endpoints the advertised address of each listener
 * @param defaultMinIsr for topics without {@code min.insync.replicas}; 0 if no settings file gives one
 * @param syncsByDefault whether it fsyncs before it acknowledges, for topics without {@code flush.messages}
 * @param maxReplicas how many replicas its heap has room for; 0 means any number
 */
public record BrokerRegistration(
        int brokerId,
        UUID incarnation,
        Set<UUID> directoryIds,
        @Nullable String rack,
        Map<String, Address> endpoints,
        String interBrokerListener,
        int shardCount,
        int defaultMinIsr,
        boolean syncsByDefault,
        int maxReplicas) {

    /** Several times what an idle replica takes, to leave room for indexes, producers and requests. */
    public static final int HEAP_BYTES_PER_REPLICA = 16 << 10;

    public BrokerRegistration withDefaultMinIsr(int minIsr) {
        return new BrokerRegistration(
                brokerId,
                incarnation,
                directoryIds,
                rack,
                endpoints,
                interBrokerListener,
                shardCount,
                minIsr,
                syncsByDefault,
                maxReplicas);
    }

    /** 0 if the broker has reported no limit. */
    public long heapBytes() {
        return (long) maxReplicas * HEAP_BYTES_PER_REPLICA;
    }

    public Address interBrokerAddress() {
        return requireNonNull(endpoints.get(interBrokerListener));
    }
}
