package io.millrace.metadata.image;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one broker process says of itself.
 *
 * @param incarnation new with every start
 * @param directoryIds of its log directories; one that is gone means a lost disk
 * @param endpoints the advertised address of each listener
 * @param defaultMinIsr for topics that do not say; 0 if no file gives one
 * @param syncsByDefault whether it fsyncs before it acknowledges, for topics that do not say
 * @param maxReplicas how many its heap has room for; 0 means any number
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

    /** Several times what an idle one takes, to leave room for indexes, producers and requests. */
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

    /** 0 if it has not said. */
    public long heapBytes() {
        return (long) maxReplicas * HEAP_BYTES_PER_REPLICA;
    }

    public Address interBrokerAddress() {
        return requireNonNull(endpoints.get(interBrokerListener));
    }
}
