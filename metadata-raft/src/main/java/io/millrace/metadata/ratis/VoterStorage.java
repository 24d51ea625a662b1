package io.millrace.metadata.ratis;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.common.DurableFiles;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.ratis.internal.RatisFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A controller's {@code __cluster_metadata} directory: Ratis's storage, and {@code voter.properties}, which holds the
 * node's stage in {@link QuorumBootstrap}.
 */
public final class VoterStorage {
    private static final String DIRECTORY = "__cluster_metadata";
    private static final String FILE = "voter.properties";
    private static final String BOOTSTRAP_CREDENTIALS_FILE = "first-users";
    /** Apart from the credentials, since release 0.1.0 reads their file and knows no features. */
    private static final String INITIAL_FEATURES_FILE = "initial-features.properties";

    private static final int INITIAL_FEATURES_VERSION = 1;
    private static final int FORMAT_VERSION = 2;

    enum Stage {
        /** One of the initial voters, which does not know yet whether the quorum exists. */
        EMPTY,
        FOUNDING,
        /** A voter that has lost its log, until the quorum has removed it. */
        LEAVING,
        /** A voter that has lost its log and was removed, until the quorum has added it again. */
        JOINING,
        /** Has no log, and waits for an operator to add it. */
        STANDBY,
        /** Has a log, of which it has lost nothing. That log says whether it is a voter. */
        MEMBER,
        /** Founded a quorum, and then learnt that it is a voter of an earlier one. The node refuses to start. */
        FORKED
    }

    private final Path directory;
    private final UUID directoryId;
    private volatile Map<Integer, Address> initialVoters;
    private Stage stage = Stage.EMPTY;
    private List<UUID> founders = List.of();
    private @Nullable UUID quorumId;
    private volatile long movedVersion;

    private VoterStorage(Path directory, UUID directoryId, Map<Integer, Address> initialVoters) {
        this.directory = directory;
        this.directoryId = directoryId;
        this.initialVoters = initialVoters;
    }

    public static boolean isFormatted(Path logDirectory) {
        return Files.exists(fileIn(directoryIn(logDirectory)));
    }

    static Path directoryIn(Path logDirectory) {
        return logDirectory.resolve(DIRECTORY);
    }

    static Path fileIn(Path directory) {
        return directory.resolve(FILE);
    }

    /** Replaces a corrupt {@code voter.properties}. */
    static void rewriteAsOnlyVoter(Path directory, UUID quorum) throws IOException {
        var storage = new VoterStorage(directory, Uuids.random(), Map.of());
        storage.founders = List.of(storage.directoryId);
        storage.advance(Stage.MEMBER, quorum);
    }

    /**
     * Formats the directory for a controller with no log.
     *
     * @param initialVoters may be empty if the settings name them
     * @param founder false for a node that is to be added to a quorum
     * @param bootstrapCredentials the SCRAM credentials that a new cluster starts with
     * @param initialFeatures the features that a new cluster starts with
     */
    public static void format(
            Path logDirectory,
            Map<Integer, Address> initialVoters,
            boolean founder,
            List<MetadataRecord> bootstrapCredentials,
            FinalizedFeatures initialFeatures)
            throws IOException {
        Path directory = Files.createDirectories(logDirectory.resolve(DIRECTORY));
        try (var entries = Files.list(directory)) {
            if (entries.anyMatch(Files::isDirectory)) {
                throw new IOException(
                        directory + " holds a metadata log but no " + FILE
                                + "; on the only voter run kafka-storage.sh repair-metadata, and on any other move that directory away first");
            }
        }
        // The log will hold credentials.
        if (Files.getFileStore(directory).supportsFileAttributeView("posix")) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
        }
        Files.deleteIfExists(directory.resolve(BOOTSTRAP_CREDENTIALS_FILE));
        if (!bootstrapCredentials.isEmpty()) {
            DurableFiles.write(
                    directory.resolve(BOOTSTRAP_CREDENTIALS_FILE),
                    MetadataCodec.encode(new MetadataChange(0, bootstrapCredentials))
                            .toByteArray());
        }
        writeInitialFeatures(directory.resolve(INITIAL_FEATURES_FILE), initialFeatures);
        new VoterStorage(directory, Uuids.random(), initialVoters).advance(founder ? Stage.EMPTY : Stage.STANDBY);
        DurableFiles.sync(logDirectory);
    }

    private static void writeInitialFeatures(Path file, FinalizedFeatures features) throws IOException {
        Files.deleteIfExists(file);
        if (!features.equals(FinalizedFeatures.NEWEST)) {
            var text = new StringBuilder("version=" + INITIAL_FEATURES_VERSION + "\n");
            for (KafkaFeature feature : KafkaFeature.values()) {
                text.append(feature.featureName())
                        .append('=')
                        .append(features.levelOf(feature))
                        .append('\n');
            }
            DurableFiles.write(file, text.toString().getBytes(StandardCharsets.UTF_8));
        }
    }

    static VoterStorage open(Path logDirectory) throws IOException {
        Path directory = directoryIn(logDirectory);
        try {
            Properties stored = DurableFiles.readVersioned(fileIn(directory), 1, FORMAT_VERSION);
            var storage = new VoterStorage(
                    directory,
                    Uuids.parse(stored.getProperty("directory.id", "")),
                    VoterSets.parse(stored.getProperty("initial.voters", "")));
            storage.stage = Stage.valueOf(stored.getProperty("stage", ""));
            storage.founders = items(stored, "founders").map(Uuids::parse).toList();
            storage.quorumId =
                    items(stored, "quorum.id").map(Uuids::parse).findAny().orElse(null);
            storage.movedVersion = Long.parseLong(stored.getProperty("moved.version", "0"));
            return storage;
        } catch (DurableFiles.UnreadableException
                | NoSuchFileException
                | IllegalArgumentException
                | IndexOutOfBoundsException e) {
            throw new DamagedFileException(fileIn(directory), String.valueOf(e.getMessage()), null);
        }
    }

    /** The voters that were named when the directory was formatted, if any. */
    public Map<Integer, Address> initialVoters() {
        return initialVoters;
    }

    /** The SCRAM credentials that the directory was formatted with (KIP-900). */
    public List<MetadataRecord> bootstrapCredentials() throws IOException {
        Path file = directory.resolve(BOOTSTRAP_CREDENTIALS_FILE);
        try {
            return Files.exists(file)
                    ? MetadataCodec.decode(ByteString.copyFrom(Files.readAllBytes(file)))
                            .records()
                    : List.of();
        } catch (UncheckedIOException e) {
            throw new DamagedFileException(file, String.valueOf(e.getMessage()), null);
        }
    }

    /** The features that the directory was formatted with. Only a cluster's first change uses them. */
    public FinalizedFeatures initialFeatures() throws IOException {
        Path file = directory.resolve(INITIAL_FEATURES_FILE);
        FinalizedFeatures features = FinalizedFeatures.NEWEST;
        if (!Files.exists(file)) {
            return features;
        }
        try {
            Properties stored = DurableFiles.readVersioned(file, INITIAL_FEATURES_VERSION);
            for (KafkaFeature feature : KafkaFeature.values()) {
                int level = Integer.parseInt(stored.getProperty(feature.featureName(), ""));
                Outcome<KafkaFeature> known = KafkaFeature.withLevel(feature.featureName(), level);
                if (!known.isOk()) {
                    throw new DamagedFileException(file, known.message(), null);
                }
                features = features.with(feature, level);
            }
            return features;
        } catch (DurableFiles.UnreadableException | NumberFormatException e) {
            throw new DamagedFileException(file, String.valueOf(e.getMessage()), null);
        }
    }

    /** Whether this node may still found the quorum, for which it needs the initial voters' addresses. */
    public boolean needsFounders() {
        return stage() == Stage.EMPTY || stage() == Stage.FOUNDING;
    }

    /** Brokers with an epoch up to this image version registered before the quorum's addresses changed. */
    public long movedVersion() {
        return movedVersion;
    }

    public Path directory() {
        return directory;
    }

    UUID directoryId() {
        return directoryId;
    }

    synchronized Stage stage() {
        return stage;
    }

    /** The directory ids that founded the quorum, if this directory is among them. */
    synchronized List<UUID> founders() {
        return founders;
    }

    /**
     * Null until this node has founded or joined a quorum. Format 1 stores none, and derives it from the cluster id.
     */
    synchronized @Nullable UUID quorumId(String clusterId) {
        return quorumId != null || stage == Stage.EMPTY || stage == Stage.STANDBY ? quorumId : quorumIdOf(clusterId);
    }

    static UUID quorumIdOf(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    boolean hasLog(UUID quorum) {
        return Files.exists(new RatisFiles(directory.resolve(quorum.toString())).voteFile());
    }

    synchronized void recordAddressChange(long imageVersion) throws IOException {
        movedVersion = imageVersion;
        advance(stage);
    }

    /** Not a founder: a former leader that still lists this node must not make it refuse to start. */
    synchronized void recordRecovery(UUID quorum, long imageVersion) throws IOException {
        initialVoters = Map.of();
        founders = List.of();
        movedVersion = imageVersion;
        advance(Stage.MEMBER, quorum);
    }

    synchronized void forgetVoters(Stage next) throws IOException {
        initialVoters = Map.of();
        advance(next);
    }

    synchronized void beginFounding(UUID quorum, List<UUID> allFounders) throws IOException {
        founders = List.copyOf(allFounders);
        advance(Stage.FOUNDING, quorum);
    }

    synchronized void advance(Stage next, UUID quorum) throws IOException {
        quorumId = quorum;
        advance(next);
    }

    synchronized void advance(Stage next) throws IOException {
        if (stage == Stage.FORKED) {
            return;
        }
        String text = "version=" + FORMAT_VERSION
                + "\ndirectory.id=" + Uuids.format(directoryId)
                + "\nstage=" + next
                + "\ninitial.voters=" + VoterSets.format(initialVoters)
                + "\nfounders=" + founders.stream().map(Uuids::format).collect(Collectors.joining(","))
                + (movedVersion == 0 ? "" : "\nmoved.version=" + movedVersion)
                + "\nquorum.id=" + (quorumId == null ? "" : Uuids.format(quorumId))
                + "\n";
        DurableFiles.write(directory.resolve(FILE), text.getBytes(StandardCharsets.UTF_8));
        stage = next;
    }

    private static Stream<String> items(Properties stored, String key) {
        return Arrays.stream(stored.getProperty(key, "").split(",", -1)).filter(item -> !item.isEmpty());
    }
}
