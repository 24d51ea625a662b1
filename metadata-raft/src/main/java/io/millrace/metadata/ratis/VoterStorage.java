package io.millrace.metadata.ratis;

import io.millrace.metadata.Address;
import io.millrace.metadata.DurableFiles;
import io.millrace.metadata.Uuids;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A voter's folder: Ratis's storage, and a file that says how this disk came to be part of the quorum. */
public final class VoterStorage {
    private static final String FOLDER = "__cluster_metadata";
    private static final String FILE = "voter.properties";
    private static final int FORMAT_VERSION = 1;

    /** The stages in order. A founder passes through FOUNDING, a replacement through JOINING. */
    enum Stage {
        EMPTY,
        FOUNDING,
        JOINING,
        MEMBER
    }

    private final Path folder;
    private final UUID directoryId;
    private final Map<Integer, Address> initialVoters;
    private Stage stage;
    private List<UUID> founders;

    private VoterStorage(
            Path folder, UUID directoryId, Map<Integer, Address> initialVoters, Stage stage, List<UUID> founders) {
        this.folder = folder;
        this.directoryId = directoryId;
        this.initialVoters = initialVoters;
        this.stage = stage;
        this.founders = founders;
    }

    public static boolean isFormatted(Path logDirectory) {
        return Files.exists(logDirectory.resolve(FOLDER).resolve(FILE));
    }

    /** The voters may be left out if the settings name them. */
    public static void format(Path logDirectory, Map<Integer, Address> initialVoters) throws IOException {
        Path folder = Files.createDirectories(logDirectory.resolve(FOLDER));
        try (var entries = Files.list(folder)) {
            if (entries.anyMatch(Files::isDirectory)) {
                throw new IOException(
                        folder + " holds a metadata log but no " + FILE + "; move that folder away first");
            }
        }
        new VoterStorage(folder, Uuids.random(), initialVoters, Stage.EMPTY, List.of()).advance(Stage.EMPTY);
        DurableFiles.sync(logDirectory);
    }

    public static VoterStorage open(Path logDirectory) throws IOException {
        Path folder = logDirectory.resolve(FOLDER);
        Properties stored = DurableFiles.readVersioned(folder.resolve(FILE), FORMAT_VERSION);
        try {
            var voters = new TreeMap<Integer, Address>();
            items(stored, "initial.voters").forEach(voter -> {
                String[] idAndAddress = voter.split("@", 2);
                voters.put(Integer.valueOf(idAndAddress[0]), Address.parse(idAndAddress[1]));
            });
            return new VoterStorage(
                    folder,
                    Uuids.parse(stored.getProperty("directory.id", "")),
                    voters,
                    Stage.valueOf(stored.getProperty("stage", "")),
                    items(stored, "founders").map(Uuids::parse).toList());
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IOException(folder.resolve(FILE) + " is damaged", e);
        }
    }

    /** The voters that were named when it was formatted, if any were. */
    public Map<Integer, Address> initialVoters() {
        return initialVoters;
    }

    Path folder() {
        return folder;
    }

    UUID directoryId() {
        return directoryId;
    }

    synchronized Stage stage() {
        return stage;
    }

    /** The directory ids that founded the quorum, if this one is among them. */
    synchronized List<UUID> founders() {
        return founders;
    }

    synchronized void beginFounding(List<UUID> allFounders) throws IOException {
        founders = List.copyOf(allFounders);
        advance(Stage.FOUNDING);
    }

    synchronized void advance(Stage next) throws IOException {
        String voters = initialVoters.entrySet().stream()
                .map(voter -> voter.getKey() + "@" + voter.getValue())
                .collect(Collectors.joining(","));
        String text = "version=" + FORMAT_VERSION
                + "\ndirectory.id=" + Uuids.format(directoryId)
                + "\nstage=" + next
                + "\ninitial.voters=" + voters
                + "\nfounders=" + founders.stream().map(Uuids::format).collect(Collectors.joining(","))
                + "\n";
        DurableFiles.write(folder.resolve(FILE), text.getBytes(StandardCharsets.UTF_8));
        stage = next;
    }

    private static Stream<String> items(Properties stored, String key) {
        return Arrays.stream(stored.getProperty(key, "").split(",", -1)).filter(item -> !item.isEmpty());
    }
}
