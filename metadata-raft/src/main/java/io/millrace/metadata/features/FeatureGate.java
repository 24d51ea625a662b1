package io.millrace.metadata.features;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;

/**
 * What may be used only from a {@link FeatureLevel} on. A writer asks the gate before it stores or sends anything that
 * an older node could not read. The level never falls, so a gate that is open in any image stays open.
 */
public enum FeatureGate {
    /** A follower of release 0.1.0 would send the consumer straight back to the leader. */
    RACK_LOCAL_READS("Reading from a follower", FeatureLevel.V2),

    /** Release 0.1.0 computes a leader's shard itself, and takes a shard hint for an HTTP request. */
    SHARD_ASSIGNMENT("Spreading replicas evenly over shards", FeatureLevel.V2),

    CHANGING_KAFKA_FEATURES("Changing a feature such as transaction.version", FeatureLevel.V2),
    /** Release 0.1.0 would take the ciphertext for the password. */
    ENCRYPTED_PASSWORDS("Encrypting a password that is set at run time", FeatureLevel.V2),

    OBJECT_STORE("Using an object store", FeatureLevel.V2),
    LINKS("A link to another cluster", FeatureLevel.V2),
    SHARE_GROUPS("A share group", FeatureLevel.V2),
    OTHER_QUOTAS("A quota on request time, topic changes or connections", FeatureLevel.V2),
    /** Release 0.1.0 cannot load an offset's record that has an expire time. */
    OFFSET_RETENTION_TIME("The retention time of an offset commit", FeatureLevel.V2),

    /** Release 0.1.0 would not find a replica whose move a crash has cut short. */
    LOG_DIR_MOVES("Moving a replica between log directories", FeatureLevel.V2),

    /** A controller of release 0.1.0 would erase the mark from the broker's registration. */
    CORDONED_BROKERS("Placing no replicas on a broker whose log directories are all cordoned", FeatureLevel.V2),

    /** A coordinator of release 0.1.0 would match no topic with it. */
    LARGE_PATTERNS("A subscription pattern with so many repeats or alternatives", FeatureLevel.V2),
    /** Release 0.1.0 stops at a topic that has such a value. */
    SMALL_SEGMENTS("A segment.bytes below 1048576", FeatureLevel.V2);

    private final String subject;
    private final int level;

    FeatureGate(String subject, int level) {
        this.subject = subject;
        this.level = level;
    }

    public int level() {
        return level;
    }

    public Outcome<Done> check(FinalizedFeatures cluster) {
        return require(subject, level, cluster.level());
    }

    /** The check behind every gate, and behind each kind of metadata record. {@code subject} starts a sentence. */
    public static Outcome<Done> require(String subject, int level, int clusterLevel) {
        return level <= clusterLevel
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.UNSUPPORTED_VERSION,
                        subject + " needs feature level " + level + ", and the cluster is at level " + clusterLevel
                                + ". Upgrade every node, and then run: millrace upgrade finalize");
    }
}
