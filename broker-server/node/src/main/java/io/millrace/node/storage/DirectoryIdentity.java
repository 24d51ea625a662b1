package io.millrace.node.storage;

import io.millrace.common.DurableFiles;
import io.millrace.common.Uuids;
import io.millrace.node.startup.StartupException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Properties;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A directory's meta.properties: the cluster and the node that it belongs to.
 *
 * @param directoryId the id that users see; they may have chosen it, and so have used it before
 * @param diskId new with every formatting, so it reveals a replaced disk
 */
public record DirectoryIdentity(String clusterId, int nodeId, UUID directoryId, UUID diskId) {
    private static final String FILE = "meta.properties";
    private static final int FORMAT_VERSION = 1;
    private static final String PRODUCT = "millrace";

    /** Null if the directory is not formatted. */
    public static @Nullable DirectoryIdentity read(Path directory) {
        Path file = directory.resolve(FILE);
        try {
            Properties stored = DurableFiles.readVersioned(file, FORMAT_VERSION);
            if (!PRODUCT.equals(stored.getProperty("product"))) {
                throw new StartupException(
                        directory + " was formatted by another broker, whose files Millrace does not read");
            }
            String directoryId = stored.getProperty("directory.id", "");
            return new DirectoryIdentity(
                    stored.getProperty("cluster.id", ""),
                    Integer.parseInt(stored.getProperty("node.id", "")),
                    Uuids.parse(directoryId),
                    Uuids.parse(stored.getProperty("disk.id", directoryId)));
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException | IllegalArgumentException e) {
            throw new StartupException("Cannot read " + file, e);
        }
    }

    /** Whether meta.properties cannot be read for another reason than being absent. */
    static boolean hasFailed(Path directory) {
        try {
            Files.readAllBytes(directory.resolve(FILE));
            return false;
        } catch (IOException e) {
            return !(e instanceof NoSuchFileException);
        }
    }

    void write(Path directory) throws IOException {
        String text = "version=" + FORMAT_VERSION + "\nproduct=" + PRODUCT + "\ncluster.id=" + clusterId + "\nnode.id="
                + nodeId + "\ndirectory.id=" + Uuids.format(directoryId) + "\n"
                + (diskId.equals(directoryId) ? "" : "disk.id=" + Uuids.format(diskId) + "\n");
        DurableFiles.write(directory.resolve(FILE), text.getBytes(StandardCharsets.UTF_8));
    }

    void requireOwner(Path directory, String expectedClusterId, int expectedNodeId) {
        if (nodeId != expectedNodeId) {
            throw new StartupException(
                    "node.id is " + expectedNodeId + ", but " + directory + " belongs to node " + nodeId);
        }
        if (!clusterId.equals(expectedClusterId)) {
            throw new StartupException(directory + " belongs to cluster " + clusterId + ", not " + expectedClusterId);
        }
    }
}
