package io.millrace.storage.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The formats of the small files beside the segments, and the envelope that they share.
 *
 * <pre>
 * magic (4 letters), version (int16), body, CRC-32C of all before it (int32)
 * </pre>
 *
 * A later version only adds to the end of a body, so one reader serves all.
 */
public enum SideFile {
    CHECKPOINT("MRCP", 2),
    CLEAN_STOP("MRCS", 1),
    TOPIC_ID("MRID", 1),
    INDEX("MRIX", 2),
    SNAPSHOT("MRSN", 2),
    COMPACTION("MRCO", 1),
    SCRUB("MRSC", 1);

    private static final Logger LOG = LoggerFactory.getLogger(SideFile.class);

    private static final int HEAD_BYTES = Integer.BYTES + Short.BYTES;
    private static final int ENVELOPE_BYTES = HEAD_BYTES + Integer.BYTES;
    private static final int MAX_BYTES = 64 << 20;

    private final int magic;
    private final short newestVersion;

    SideFile(String magic, int newestVersion) {
        this.newestVersion = (short) newestVersion;
        this.magic = ByteBuffer.wrap(magic.getBytes(UTF_8)).getInt();
    }

    /** Returns the body, or null if the file is missing or damaged. Throws if a later release wrote it. */
    public @Nullable ByteBuffer read(Disk disk, Path file) throws IOException {
        if (!disk.exists(file)) {
            return null;
        }
        byte[] contents = disk.size(file) > MAX_BYTES ? new byte[0] : disk.read(file);
        if (!isIntact(contents)) {
            LOG.warn("Ignoring {}, which is damaged", file);
            return null;
        }
        ByteBuffer bytes = ByteBuffer.wrap(contents);
        short version = bytes.getShort(Integer.BYTES);
        if (version > newestVersion) {
            throw new IOException(
                    file + " has format version " + version + ", but this release reads only up to version "
                            + newestVersion + ": run the release that wrote it");
        }
        return bytes.slice(HEAD_BYTES, bytes.limit() - ENVELOPE_BYTES);
    }

    /** Does not sync. */
    public void write(Disk disk, Path file, byte[] body) throws IOException {
        disk.write(file, wrap(body));
    }

    /** The contents of a file with this body. */
    public byte[] wrap(byte[] body) {
        ByteBuffer bytes = ByteBuffer.allocate(ENVELOPE_BYTES + body.length);
        bytes.putInt(magic).putShort(newestVersion).put(body);
        bytes.putInt(checksum(bytes.array(), bytes.position()));
        return bytes.array();
    }

    /**
     * Like {@link #write}, for a file that can be rebuilt, so that a full disk stops nothing. Returns whether it was
     * written.
     */
    public boolean tryWrite(Disk disk, Path file, byte[] body) {
        try {
            write(disk, file, body);
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot write {}, and will do without it: {}", file, e.toString());
            return false;
        }
    }

    public static int checksum(byte[] bytes, int length) {
        var crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }

    private boolean isIntact(byte[] contents) {
        ByteBuffer bytes = ByteBuffer.wrap(contents);
        int checked = bytes.limit() - Integer.BYTES;
        return bytes.limit() >= ENVELOPE_BYTES
                && bytes.getInt(0) == magic
                && bytes.getInt(checked) == checksum(contents, checked);
    }
}
