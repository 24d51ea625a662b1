package io.millrace.metadata.image;

/**
 * Keeps this cluster's producer ids apart from those in the batches that a link copies. Kafka counts its ids from 0.
 * Millrace counts from a random number far above any that Kafka reaches, and far below 2^53, which JavaScript can hold.
 */
public final class ProducerIdRange {
    private static final long LOWEST_START = 1L << 44;
    private static final long HIGHEST_START = 1L << 48;
    private static final long ASSUMED_SIZE = 1L << 32;

    private ProducerIdRange() {}

    /** Whether the id was counted from 0, by Kafka or by a cluster at feature level 1. */
    public static boolean isLegacy(long producerId) {
        return producerId < LOWEST_START;
    }

    /** Whether this cluster gave the id out before it moved to its range, so that a link's source may use it too. */
    public static boolean isLeftBehind(long producerId, ClusterImage image) {
        return isLegacy(producerId) && !isLegacy(image.nextProducerId());
    }

    /** The next producer id, after moving to a range of this cluster's own if it has none yet. */
    public static long nextInRange(ClusterImage image) {
        return isLegacy(image.nextProducerId())
                ? LOWEST_START + Math.floorMod(image.historyId(), HIGHEST_START - LOWEST_START)
                : image.nextProducerId();
    }

    /** Whether this cluster has probably given the id out. Only for messages. */
    public static boolean seemsOwn(long producerId, ClusterImage image) {
        return producerId < image.nextProducerId() && producerId >= image.nextProducerId() - ASSUMED_SIZE;
    }
}
