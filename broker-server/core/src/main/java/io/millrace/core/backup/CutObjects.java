package io.millrace.core.backup;

import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.millrace.core.backup.proto.CutManifest;
import io.millrace.core.backup.proto.CutPart;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.ObjectStore.ListedObject;
import io.millrace.remote.store.StoreException;
import io.millrace.storage.io.SideFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The manifests and parts of one cluster's cuts in a store. Each is a format byte, a deflated message of
 * {@code backup.proto}, and a CRC-32C of both. Every method blocks.
 */
record CutObjects(ObjectStore store, ObjectKeys keys) {
    private static final int FORMAT_VERSION = 1;
    private static final int MAX_OBJECT_BYTES = 256 << 20;

    /** Returns the object's size. */
    long write(String key, Message message) throws IOException {
        var out = new ByteArrayOutputStream();
        out.write(FORMAT_VERSION);
        try (var deflating = new DeflaterOutputStream(out)) {
            message.writeTo(deflating);
        }
        byte[] bytes = Arrays.copyOf(out.toByteArray(), out.size() + Integer.BYTES);
        ByteBuffer.wrap(bytes).putInt(out.size(), SideFile.checksum(bytes, out.size()));
        store.put(key, bytes);
        return bytes.length;
    }

    /** The sizes of the manifests, by cut id. */
    NavigableMap<Long, Long> manifests() throws IOException {
        var sizes = new TreeMap<Long, Long>();
        for (ListedObject object : store.list(keys.cuts())) {
            keys.cutAt(object.key()).stream()
                    .filter(id -> object.key().equals(keys.manifestOf(id)))
                    .forEach(id -> sizes.put(id, object.sizeBytes()));
        }
        return sizes;
    }

    CutManifest readManifest(long cutId) throws IOException {
        Long sizeBytes = manifests().get(cutId);
        if (sizeBytes == null) {
            throw StoreException.missing(keys.manifestOf(cutId));
        }
        return read(keys.manifestOf(cutId), sizeBytes, CutManifest.parser());
    }

    CutPart readPart(String key, long sizeBytes) throws IOException {
        return read(key, sizeBytes, CutPart.parser());
    }

    private <T> T read(String key, long sizeBytes, Parser<T> parser) throws IOException {
        if (sizeBytes <= Integer.BYTES || sizeBytes > MAX_OBJECT_BYTES) {
            throw StoreException.damaged(key, "it has " + sizeBytes + " bytes");
        }
        var bytes = new byte[(int) sizeBytes];
        store.read(key, 0, ByteBuffer.wrap(bytes));
        int checkedBytes = bytes.length - Integer.BYTES;
        if (ByteBuffer.wrap(bytes).getInt(checkedBytes) != SideFile.checksum(bytes, checkedBytes)) {
            throw StoreException.damaged(key, "it fails its checksum");
        }
        if (bytes[0] != FORMAT_VERSION) {
            throw new StoreException("The object " + key + " has format version " + bytes[0]
                    + ", but this release reads only version " + FORMAT_VERSION);
        }
        try (var inflating = new InflaterInputStream(new ByteArrayInputStream(bytes, 1, checkedBytes - 1))) {
            return parser.parseFrom(inflating);
        }
    }
}
