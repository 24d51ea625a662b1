package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.SECRET;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;

import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.remote.store.S3Access;
import io.millrace.remote.store.StoreUrl;
import java.net.URI;
import java.util.Optional;
import java.util.function.Consumer;

/** The settings of the object store, which tiered storage and backups use. */
public final class RemoteSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    public static final Setting<Boolean> ENABLE = DECLARED.add(
            "remote.log.storage.system.enable",
            BOOLEAN,
            "false",
            "Whether the broker uses the object store at `remote.storage.url`.");
    private static final Setting<String> URL = DECLARED.add(
            "remote.storage.url",
            TEXT.where(StoreUrl.FORMS, text -> text.isEmpty() || isStoreUrl(text)),
            "",
            "`s3://bucket/prefix`, or `file:///directory` for one that every broker has mounted. Not a Kafka setting.");
    private static final Setting<String> S3_ENDPOINT = DECLARED.add(
            "remote.storage.s3.endpoint",
            TEXT.where("an http or https URL", text -> text.isEmpty() || isEndpoint(text)),
            "",
            "The address of a server other than AWS's. Not a Kafka setting.");
    private static final Setting<String> S3_REGION = DECLARED.add(
            "remote.storage.s3.region",
            TEXT.where("a region, such as eu-west-1", text -> text.matches("[\\w-]*")),
            "",
            "Unless set, that of `AWS_REGION` or `~/.aws/config`, or else `us-east-1`. Not a Kafka setting.");
    private static final Setting<String> S3_ACCESS_KEY_ID = DECLARED.add(
            "remote.storage.s3.access.key.id",
            SECRET,
            "",
            "Unless set, credentials come from `AWS_ACCESS_KEY_ID` and its fellows, or from `~/.aws`. Not a Kafka setting.");
    private static final Setting<String> S3_SECRET_ACCESS_KEY = DECLARED.add(
            "remote.storage.s3.secret.access.key", SECRET, "", "The secret of that key. Not a Kafka setting.");
    private static final Setting<Boolean> S3_INSTANCE_ROLE = DECLARED.add(
            "remote.storage.s3.instance.role.enable",
            BOOLEAN,
            "false",
            "Whether the machine's or container's metadata service is asked for credentials, where there are no others. Not a Kafka setting.");
    private static final Setting<Long> CACHE_BYTES = DECLARED.add(
            "remote.storage.cache.bytes",
            longFrom(-1),
            "-1",
            "The memory for what is read from the store; -1 is an eighth of the heap's size, and a quarter is the most. Not a Kafka setting.");
    public static final Setting<Long> SWEEP_INTERVAL_MS = DECLARED.addDynamic(
            "remote.storage.sweep.interval.ms",
            longFrom(1),
            "3600000",
            "How often the store is listed, to delete the objects that nothing refers to. Not a Kafka setting.");
    public static final Setting<Integer> FETCH_MAX_WAIT_MS = DECLARED.addDynamic(
            "remote.fetch.max.wait.ms",
            intFrom(1),
            "500",
            "How long a read from the store may hold up a fetch's other partitions.");
    public static final Setting<Long> LIST_OFFSETS_TIMEOUT_MS = DECLARED.addDynamic(
            "remote.list.offsets.request.timeout.ms",
            longFrom(1),
            "30000",
            "How long a search by time waits for the store.");
    public static final Setting<Integer> COPIER_THREADS = DECLARED.addDynamic(
            "remote.log.manager.copier.thread.pool.size", intFrom(1), "10", "The uploads that run at once.");
    private static final Setting<Integer> READER_THREADS = DECLARED.addDynamic(
            "remote.log.reader.threads",
            intFrom(1),
            "10",
            "The reads from the store that run at once. Unless it is set, those from a directory take at most half of the cores.");
    public static final Setting<Boolean> BACKUP_ENABLE = DECLARED.addDynamic(
            "backup.enable",
            BOOLEAN,
            "false",
            "Whether the whole cluster is backed up to the object store. The active broker with the lowest id decides. Not a Kafka setting.");
    public static final Setting<Long> BACKUP_INTERVAL_MS = DECLARED.addDynamic(
            "backup.interval.ms", longFrom(100), "300000", "The time from one cut to the next. Not a Kafka setting.");
    public static final Setting<Long> BACKUP_RETENTION_MS = DECLARED.addDynamic(
            "backup.retention.ms",
            longFrom(0),
            "604800000",
            "How long a cut is kept, with the records that it refers to. The latest is always kept. Not a Kafka setting.");

    private RemoteSettings() {}

    /** Empty unless the store is enabled. */
    public static Optional<StoreUrl> url(NodeConfig config) {
        return config.get(ENABLE) && !config.get(URL).isEmpty()
                ? Optional.of(StoreUrl.parse(config.get(URL)))
                : Optional.empty();
    }

    public static S3Access s3Access(NodeConfig config) {
        return new S3Access(
                config.get(S3_ENDPOINT),
                config.get(S3_REGION),
                config.get(S3_ACCESS_KEY_ID),
                config.get(S3_SECRET_ACCESS_KEY),
                config.get(S3_INSTANCE_ROLE));
    }

    /** Reads from a directory mostly use the processor, and more of them than it can run would hold up the shards. */
    public static int readerThreads(NodeConfig config) {
        boolean isDirectory =
                url(config).filter(StoreUrl.Directory.class::isInstance).isPresent();
        return isDirectory && !config.isGiven(READER_THREADS)
                ? Math.min(
                        config.get(READER_THREADS),
                        Math.max(1, Runtime.getRuntime().availableProcessors() / 2))
                : config.get(READER_THREADS);
    }

    /** The cache is in direct memory, whose limit is the heap's size, and half of which is for clients. */
    public static long cacheBytes(NodeConfig config) {
        long heapBytes = Runtime.getRuntime().maxMemory();
        return config.get(CACHE_BYTES) < 0 ? heapBytes / 8 : Math.min(config.get(CACHE_BYTES), heapBytes / 4);
    }

    /** Says what is missing on this broker, for a message. */
    public static String whyAbsent(NodeConfig config) {
        return "Broker " + config.nodeId() + " has no object store: set " + ENABLE.key() + "=true and " + URL.key();
    }

    static void checkFile(SettingValues values, Consumer<String> warnings) {
        if (values.get(S3_ACCESS_KEY_ID).isEmpty()
                != values.get(S3_SECRET_ACCESS_KEY).isEmpty()) {
            throw InvalidSettingException.of(
                    S3_ACCESS_KEY_ID, "and " + S3_SECRET_ACCESS_KEY.key() + " must be set together");
        }
        if (values.get(BACKUP_ENABLE) && (!values.get(ENABLE) || values.get(URL).isEmpty())) {
            throw InvalidSettingException.of(BACKUP_ENABLE, "needs " + ENABLE.key() + "=true and " + URL.key());
        }
        // A file that is written for Kafka names a plug-in in place of a URL, and still starts.
        if (values.get(ENABLE) && values.get(URL).isEmpty()) {
            warnings.accept(ENABLE.key() + " has no effect without " + URL.key() + ", which is " + StoreUrl.FORMS);
        } else if (!values.get(ENABLE) && !values.get(URL).isEmpty()) {
            warnings.accept(URL.key() + " has no effect without " + ENABLE.key() + "=true");
        }
    }

    private static boolean isStoreUrl(String text) {
        try {
            StoreUrl.parse(text);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean isEndpoint(String text) {
        try {
            return text.matches("https?://[^@]+") && URI.create(text).getHost() != null;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
