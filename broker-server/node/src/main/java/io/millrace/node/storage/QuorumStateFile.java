package io.millrace.node.storage;

import com.google.common.util.concurrent.Uninterruptibles;
import io.millrace.common.Address;
import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.VoterSet;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the last known voters in {@code quorum.properties} in each of a node's directories, so that the node finds the
 * quorum after the voters have been replaced. Without the file, a node uses its settings and its log.
 */
public final class QuorumStateFile implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(QuorumStateFile.class);
    private static final String FILE = "quorum.properties";
    private static final int FORMAT_VERSION = 1;

    /**
     * The content of the file.
     *
     * @param configured the controllers that the settings named at the last start
     * @param imposed the controllers that the settings named when {@code --use-voters configured} last took effect
     */
    public record Content(VoterSet voters, List<Address> configured, List<Address> imposed) {}

    private static final Content NOTHING = new Content(VoterSet.getDefaultInstance(), List.of(), List.of());

    private final List<Path> directories;
    private volatile Content atStart = NOTHING;
    /** Only the latest voters wait to be written. */
    private final ThreadPoolExecutor writer = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            new DefaultThreadFactory("millrace-voter-memo"),
            new ThreadPoolExecutor.DiscardOldestPolicy());

    public QuorumStateFile(List<Path> directories) {
        this.directories = directories;
    }

    public Content read() {
        for (Path directory : directories) {
            try {
                Properties stored = DurableFiles.readVersioned(directory.resolve(FILE), FORMAT_VERSION);
                return new Content(
                        VoterSets.of(
                                Uuids.parse(stored.getProperty("quorum.id", "")),
                                VoterSets.parse(stored.getProperty("voters", ""))),
                        addresses(stored.getProperty("configured", "")),
                        addresses(stored.getProperty("imposed", "")));
            } catch (NoSuchFileException e) {
                LOG.debug("{} names no voters yet", directory);
            } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
                LOG.warn("Ignoring {}: {}", directory.resolve(FILE), e.getMessage());
            }
        }
        return NOTHING;
    }

    /** Blocks until {@code settled} is stored, if it differs from {@code stored}. */
    public void start(Content stored, Content settled) {
        atStart = settled;
        if (settled.voters().hasQuorumId() && !settled.equals(stored)) {
            saveAll(settled.voters());
        }
    }

    /** Blocks, and fails unless every directory has stored them. */
    void replaceVoters(UUID quorumId, Map<Integer, Address> voters) throws IOException {
        atStart = read();
        for (Path directory : directories) {
            DurableFiles.write(directory.resolve(FILE), encode(VoterSets.of(quorumId, voters)));
        }
    }

    /** Stores the voters in the background. */
    public void write(VoterSet voters) {
        writer.execute(() -> saveAll(voters));
    }

    @Override
    public void close() {
        writer.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(writer);
    }

    private void saveAll(VoterSet voters) {
        directories.forEach(directory -> save(directory.resolve(FILE), encode(voters)));
    }

    private byte[] encode(VoterSet voters) {
        String text = "version=" + FORMAT_VERSION
                + "\nquorum.id=" + Uuids.format(MetadataProtos.uuid(voters.getQuorumId()))
                + "\nvoters=" + VoterSets.format(VoterSets.addresses(voters))
                + "\nconfigured=" + format(atStart.configured())
                + "\nimposed=" + format(atStart.imposed()) + "\n";
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String format(List<Address> addresses) {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }

    private static List<Address> addresses(String list) {
        return Stream.of(list.split(","))
                .filter(address -> !address.isEmpty())
                .map(Address::parse)
                .toList();
    }

    private static void save(Path file, byte[] content) {
        try {
            DurableFiles.write(file, content);
        } catch (IOException e) {
            LOG.warn("Cannot store the quorum's voters in {}: {}", file, e.toString());
        }
    }
}
