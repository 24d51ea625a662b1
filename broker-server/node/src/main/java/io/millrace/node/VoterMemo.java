package io.millrace.node;

import com.google.common.util.concurrent.Uninterruptibles;
import io.millrace.metadata.DurableFiles;
import io.millrace.metadata.Uuids;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.VoterSet;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the voters that a node last heard of in each of its directories, so that it finds the quorum after a restart
 * whatever its settings say. It is a hint: a node can do without it.
 */
final class VoterMemo implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(VoterMemo.class);
    private static final String FILE = "quorum.properties";
    private static final int FORMAT_VERSION = 1;

    private final List<Path> directories;
    /** Only the latest list waits to be written. */
    private final ThreadPoolExecutor writer = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            new DefaultThreadFactory("millrace-voter-memo"),
            new ThreadPoolExecutor.DiscardOldestPolicy());

    VoterMemo(List<Path> directories) {
        this.directories = directories;
    }

    VoterSet read() {
        for (Path directory : directories) {
            try {
                Properties stored = DurableFiles.readVersioned(directory.resolve(FILE), FORMAT_VERSION);
                return VoterSets.of(
                        Uuids.parse(stored.getProperty("quorum.id", "")),
                        VoterSets.parse(stored.getProperty("voters", "")));
            } catch (NoSuchFileException e) {
                LOG.debug("{} names no voters yet", directory);
            } catch (IOException | IllegalArgumentException e) {
                LOG.warn("Passing over {}: {}", directory.resolve(FILE), e.getMessage());
            }
        }
        return VoterSet.getDefaultInstance();
    }

    /** Returns at once. */
    void write(VoterSet voters) {
        String text = "version=" + FORMAT_VERSION
                + "\nquorum.id=" + Uuids.format(Protos.uuid(voters.getQuorumId()))
                + "\nvoters=" + VoterSets.format(VoterSets.addresses(voters)) + "\n";
        writer.execute(() -> directories.forEach(directory -> save(directory.resolve(FILE), text)));
    }

    @Override
    public void close() {
        writer.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(writer);
    }

    private static void save(Path file, String text) {
        try {
            DurableFiles.write(file, text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            LOG.warn("Cannot note the quorum's voters in {}: {}", file, e.toString());
        }
    }
}
