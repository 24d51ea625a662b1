package io.millrace.core.settings;

import static io.millrace.core.settings.TopicSettings.LOCAL_RETENTION_BYTES;
import static io.millrace.core.settings.TopicSettings.LOCAL_RETENTION_MS;
import static io.millrace.core.settings.TopicSettings.REMOTE_COPY_DISABLE;
import static io.millrace.core.settings.TopicSettings.REMOTE_COPY_LAG_BYTES;
import static io.millrace.core.settings.TopicSettings.REMOTE_COPY_LAG_MS;
import static io.millrace.core.settings.TopicSettings.REMOTE_DELETE_ON_DISABLE;
import static io.millrace.core.settings.TopicSettings.REMOTE_STORAGE_ENABLE;
import static io.millrace.core.settings.TopicSettings.RETENTION_BYTES;
import static io.millrace.core.settings.TopicSettings.RETENTION_MS;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.replication.tiering.TieringSettings;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.Map;

/** What a topic's settings for tiered storage mean, and which of them Kafka refuses. */
public final class TieringConfig {
    private static final long AS_RETENTION = -2;
    private static final long AS_LOCAL_RETENTION = -1;

    private TieringConfig() {}

    public static boolean isTiered(Map<String, String> topicConfigs) {
        return Boolean.parseBoolean(topicConfigs.get(REMOTE_STORAGE_ENABLE.key()));
    }

    /** Checks a topic's new configs, which are valid in themselves. A topic that is being created has had none. */
    public static Outcome<Done> checkChange(
            NodeConfig node, FinalizedFeatures features, Map<String, String> before, Map<String, String> after) {
        if (isTiered(before) == isTiered(after)) {
            return Done.OK;
        }
        if (isTiered(after)) {
            return RemoteSettings.url(node).isEmpty()
                    ? Outcome.refused(
                            ErrorCode.INVALID_CONFIG,
                            "A topic cannot have tiered storage. " + RemoteSettings.whyAbsent(node) + ".")
                    : FeatureGate.OBJECT_STORE.check(features);
        }
        return node.topicConfig(after).get(REMOTE_DELETE_ON_DISABLE)
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_CONFIG,
                        "Switching " + REMOTE_STORAGE_ENABLE.key()
                                + " off deletes the records that are only in the store."
                                + " To do that, also set " + REMOTE_DELETE_ON_DISABLE.key()
                                + "=true. To keep them and upload"
                                + " no more, set " + REMOTE_COPY_DISABLE.key() + "=true instead.");
    }

    static TieringSettings of(TopicConfig config) {
        if (!config.get(REMOTE_STORAGE_ENABLE)) {
            return TieringSettings.OFF;
        }
        long localMs = local(config, LOCAL_RETENTION_MS, RETENTION_MS);
        long localBytes = local(config, LOCAL_RETENTION_BYTES, RETENTION_BYTES);
        long lagMs = config.get(REMOTE_COPY_LAG_MS);
        long lagBytes = config.get(REMOTE_COPY_LAG_BYTES);
        return new TieringSettings(
                true,
                !config.get(REMOTE_COPY_DISABLE),
                CleanupPolicy.retaining(localMs, localBytes),
                lagMs == 0 || lagBytes == 0
                        ? null
                        : CleanupPolicy.retaining(
                                lagMs == AS_LOCAL_RETENTION ? localMs : lagMs,
                                lagBytes == AS_LOCAL_RETENTION ? localBytes : lagBytes));
    }

    static void checkConsistent(TopicConfig config) {
        if (!config.get(REMOTE_STORAGE_ENABLE)) {
            return;
        }
        if (config.cleanupPolicy().compacts()) {
            throw InvalidSettingException.of(REMOTE_STORAGE_ENABLE, "cannot be true for a compacted topic");
        }
        checkLimits(config, RETENTION_MS, LOCAL_RETENTION_MS, REMOTE_COPY_LAG_MS);
        checkLimits(config, RETENTION_BYTES, LOCAL_RETENTION_BYTES, REMOTE_COPY_LAG_BYTES);
    }

    private static void checkLimits(TopicConfig config, Setting<Long> total, Setting<Long> local, Setting<Long> lag) {
        long totalLimit = config.get(total);
        long localLimit = local(config, local, total);
        if (totalLimit >= 0 && (localLimit < 0 || localLimit > totalLimit)) {
            throw InvalidSettingException.of(
                    local, "(" + localLimit + ") must not keep more than " + total.key() + " (" + totalLimit + ")");
        }
        if (config.get(REMOTE_COPY_DISABLE) && localLimit != totalLimit) {
            throw InvalidSettingException.of(
                    local, "must be -2, or equal " + total.key() + ", while " + REMOTE_COPY_DISABLE.key() + " is true");
        }
        if (localLimit >= 0 && config.get(lag) > localLimit) {
            throw InvalidSettingException.of(
                    lag, "(" + config.get(lag) + ") must not be above " + local.key() + " (" + localLimit + ")");
        }
    }

    private static long local(TopicConfig config, Setting<Long> local, Setting<Long> total) {
        return config.get(local) == AS_RETENTION ? config.get(total) : config.get(local);
    }
}
