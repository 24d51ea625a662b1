package io.millrace.core.settings;

import static io.millrace.core.settings.BrokerSettings.BROKER_HEARTBEAT_INTERVAL_MS;
import static io.millrace.core.settings.BrokerSettings.BROKER_RACK;
import static io.millrace.core.settings.BrokerSettings.BROKER_SESSION_TIMEOUT_MS;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_BOOTSTRAP_SERVERS;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_VOTERS;
import static io.millrace.core.settings.BrokerSettings.LOG_DIR;
import static io.millrace.core.settings.BrokerSettings.LOG_DIRS;
import static io.millrace.core.settings.BrokerSettings.METADATA_LOG_DIR;
import static java.util.Objects.requireNonNull;

import io.millrace.common.Text;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.SecurityProperties;
import io.millrace.security.SecurityProtocol;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node's settings, all checked. Immutable. The factories throw {@link InvalidSettingException}. */
public final class NodeConfig {
    private final Map<Setting<?>, Object> parsed = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();
    private final ConfigLayers layers;
    private final NodeRoles identity;
    private final List<ListenerConfig> brokerListeners;
    private final @Nullable ListenerConfig controllerListener;
    private final @Nullable ListenerConfig httpListener;
    private final String interBrokerListenerName;
    private final Map<String, SecurityProtocol> protocols;
    private final List<Path> logDirs;
    private final Path metadataLogDir;
    private final TopicConfig topicDefaults;
    private final DynamicPasswords passwords;

    private NodeConfig(SettingValues given) {
        warnings.addAll(KnownKeys.warningsFor(given));
        identity = NodeRoles.of(given);
        var listeners = new ListenerResolver(given, identity, warnings::add);
        listeners.check();
        interBrokerListenerName = listeners.interBrokerName();
        protocols = listeners.protocols();
        SettingValues values = new SecurityKeys(given, protocols, interBrokerListenerName).withoutIdleKeys();
        SettingDeclarations.ofNode().forEach(setting -> parsed.put(setting, values.get(setting)));
        // Clients look for the id under both node.id and broker.id.
        var file = new HashMap<>(values.texts());
        Stream.of(BrokerSettings.NODE_ID, BrokerSettings.BROKER_ID)
                .forEach(id -> file.put(id.key(), Integer.toString(identity.nodeId())));
        layers = new ConfigLayers(Map.of(), Map.of(), values.withTexts(file));
        topicDefaults = TopicConfig.defaultsOf(layers);
        checkHeartbeat(values);
        ConnectionSettings.checkConsistent(values);
        RemoteSettings.checkFile(values, warnings::add);

        brokerListeners = listeners.forBroker();
        controllerListener = listeners.forController();
        httpListener = listeners.forHttp();

        logDirs = logDirsOf(values);
        LogDirSettings.checkFile(values, logDirs);
        metadataLogDir = values.get(METADATA_LOG_DIR)
                .map(text -> path(METADATA_LOG_DIR, text))
                .orElse(logDirs.get(0));
        passwords = new DynamicPasswords(logDirs);
    }

    private NodeConfig(NodeConfig base, ConfigLayers layers) {
        SettingValues values = layers.merged();
        SettingDeclarations.ofNode().forEach(setting -> parsed.put(setting, values.get(setting)));
        this.layers = layers;
        topicDefaults = TopicConfig.defaultsOf(layers);
        identity = base.identity;
        interBrokerListenerName = base.interBrokerListenerName;
        protocols = base.protocols;
        brokerListeners = base.brokerListeners;
        controllerListener = base.controllerListener;
        httpListener = base.httpListener;
        logDirs = base.logDirs;
        metadataLogDir = base.metadataLogDir;
        passwords = base.passwords;
    }

    public static NodeConfig load(Path file, Map<String, String> overrides) {
        var settings = new HashMap<>(PropertiesFile.read(file));
        settings.putAll(new SettingValues(overrides).texts());
        return of(settings);
    }

    /** Reads the files that variables of config providers name. */
    public static NodeConfig of(Map<String, String> settings) {
        var written = new SettingValues(settings);
        ZooKeeperFile.refuse(written.texts());
        SettingValues values = written.resolved();
        try {
            return new NodeConfig(values);
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException(withoutResolvedValues(String.valueOf(e.getMessage()), values, written));
        }
    }

    /** A refusal quotes a value with escapes and cuts it short, so the quotation is replaced as a whole. */
    private static String withoutResolvedValues(String message, SettingValues values, SettingValues written) {
        String shown = message;
        for (String key : values.variables().resolvedKeys()) {
            shown = shown.replace(
                    Text.quote(values.texts().getOrDefault(key, "")),
                    "the value of " + Text.quote(written.texts().getOrDefault(key, "")));
        }
        return values.variables().hideIn(shown);
    }

    /** A message about these settings, with each value from a config provider replaced by its variable. */
    public String hideSecretsIn(String message) {
        return layers.file().variables().hideIn(message);
    }

    public DynamicPasswords passwords() {
        return passwords;
    }

    /**
     * The node's file with these dynamic broker and cluster configs applied. Returns this object if they are unchanged.
     */
    public NodeConfig overriddenBy(Map<String, String> broker, Map<String, String> cluster) {
        var wanted = new ConfigLayers(broker, cluster, layers.file());
        return wanted.equals(layers) ? this : new NodeConfig(this, wanted);
    }

    /** The settings as they would be with these dynamic broker configs. */
    public NodeConfig withBrokerConfigs(Map<String, String> broker) {
        return overriddenBy(broker, layers.cluster());
    }

    /** One line for each thing that was ignored or guessed. */
    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    @SuppressWarnings("unchecked") // Each value was parsed by the setting that it is stored under.
    public <T> T get(Setting<T> setting) {
        return (T) requireNonNull(parsed.get(setting));
    }

    /** Whether the node's file has the setting. */
    public boolean isInFile(Setting<?> setting) {
        return layers.file().isGiven(setting);
    }

    /** Whether the file or a dynamic config has the setting. */
    boolean isGiven(Setting<?> setting) {
        return layers.merged().isGiven(setting);
    }

    /** The topic defaults that the file sets. A controller's values apply to brokers whose files have none. */
    public Map<String, String> topicDefaultsInFile() {
        var given = new HashMap<String, String>();
        Stream.of(
                        BrokerSettings.NUM_PARTITIONS,
                        BrokerSettings.DEFAULT_REPLICATION_FACTOR,
                        BrokerSettings.DELETE_TOPIC_ENABLE,
                        TopicSettings.MIN_INSYNC_REPLICAS)
                .filter(this::isInFile)
                .forEach(setting ->
                        given.put(setting.key(), layers.file().get(setting).toString()));
        return Map.copyOf(given);
    }

    /** The file's {@code min.insync.replicas}, or 0. */
    public int minIsrInFile() {
        return isInFile(TopicSettings.MIN_INSYNC_REPLICAS) ? layers.file().get(TopicSettings.MIN_INSYNC_REPLICAS) : 0;
    }

    public int shardCount() {
        return Math.max(get(BrokerSettings.NUM_SHARDS), get(BrokerSettings.NUM_NETWORK_THREADS));
    }

    public int nodeId() {
        return identity.nodeId();
    }

    public boolean isBroker() {
        return identity.isBroker();
    }

    public boolean isController() {
        return identity.isController();
    }

    /** Absolute, and at least one. */
    public List<Path> logDirs() {
        return logDirs;
    }

    /** Absolute; it may be one of {@link #logDirs()}. */
    public Path metadataLogDir() {
        return metadataLogDir;
    }

    public @Nullable String rack() {
        return get(BROKER_RACK).orElse(null);
    }

    public List<ListenerConfig> brokerListeners() {
        return brokerListeners;
    }

    public @Nullable ListenerConfig controllerListener() {
        return controllerListener;
    }

    /** The listener that serves only HTTP. */
    public @Nullable ListenerConfig httpListener() {
        return httpListener;
    }

    public String interBrokerListenerName() {
        return interBrokerListenerName;
    }

    /** The listener through which this node connects to controllers. */
    public String controllerListenerName() {
        return get(BrokerSettings.CONTROLLER_LISTENER_NAMES).get(0);
    }

    /** The security protocol of each listener that this node opens or connects to, by name. */
    public Map<String, SecurityProtocol> protocols() {
        return protocols;
    }

    /** The settings as one listener sees them, with its dynamic passwords decrypted. */
    public SecurityProperties propertiesOf(String listenerName) {
        var usable = new ConfigLayers(passwords.usable(layers.broker()), layers.cluster(), layers.file());
        return new SecurityProperties(usable.merged().texts(), ListenerKeys.prefixOf(listenerName));
    }

    /** The listener's own value, else the node's. */
    public <T> T get(Setting<T> setting, String listenerName) {
        String own = layers.file().texts().getOrDefault(ListenerKeys.prefixOf(listenerName) + setting.key(), "");
        return own.isEmpty() ? get(setting) : setting.parse(own);
    }

    public Map<Integer, Endpoint> quorumVoters() {
        return get(CONTROLLER_QUORUM_VOTERS);
    }

    public List<Endpoint> quorumBootstrapServers() {
        return get(CONTROLLER_QUORUM_BOOTSTRAP_SERVERS);
    }

    /** The effective settings of a topic with these overrides, which come from {@link TopicConfig#validate}. */
    public TopicConfig topicConfig(Map<String, String> overrides) {
        return topicDefaults.with(overrides);
    }

    /** The effective settings of a group with these overrides. */
    public GroupConfig groupConfig(Map<String, String> overrides) {
        return GroupScope.resolve(this, overrides);
    }

    /** The same for a share group. */
    public ShareConfig shareConfig(Map<String, String> overrides) {
        return ShareConfig.of(this, overrides);
    }

    ConfigLayers layers() {
        return layers;
    }

    private static void checkHeartbeat(SettingValues values) {
        int intervalMs = values.get(BROKER_HEARTBEAT_INTERVAL_MS);
        int timeoutMs = values.get(BROKER_SESSION_TIMEOUT_MS);
        if (intervalMs >= timeoutMs
                && values.isGiven(BROKER_HEARTBEAT_INTERVAL_MS)
                && values.isGiven(BROKER_SESSION_TIMEOUT_MS)) {
            throw InvalidSettingException.of(
                    BROKER_HEARTBEAT_INTERVAL_MS,
                    "(" + intervalMs + ") must be below " + BROKER_SESSION_TIMEOUT_MS + " (" + timeoutMs + ")");
        }
    }

    private static List<Path> logDirsOf(SettingValues values) {
        if (!values.isGiven(LOG_DIRS) && !values.isGiven(LOG_DIR)) {
            throw InvalidSettingException.of(
                    LOG_DIRS, "is required: name a directory that is kept, such as /var/lib/millrace/data");
        }
        // An empty log.dirs is a mistake, such as an unset variable, so log.dir does not stand in for it.
        Setting<List<String>> setting = values.isGiven(LOG_DIRS) ? LOG_DIRS : LOG_DIR;
        var directories = new ArrayList<Path>();
        for (String text : values.get(setting)) {
            Path directory = path(setting, text);
            if (directories.contains(directory)) {
                throw InvalidSettingException.of(setting, "names " + Text.quote(directory.toString()) + " twice");
            }
            directories.add(directory);
        }
        if (directories.isEmpty()) {
            throw InvalidSettingException.of(setting, "must name at least one directory");
        }
        return List.copyOf(directories);
    }

    private static Path path(Setting<?> setting, String text) {
        if (text.startsWith("\"") || text.startsWith("'")) {
            throw InvalidSettingException.of(setting, "must be written without quotes");
        }
        try {
            return Path.of(text).toAbsolutePath().normalize();
        } catch (InvalidPathException e) {
            throw InvalidSettingException.of(
                    setting,
                    "has " + Text.quote(text)
                            + ", which is no path here; for letters outside ASCII, set LC_ALL=C.UTF-8");
        }
    }
}
