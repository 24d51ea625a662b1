package io.millrace.remote.store;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An object's bytes as the stream that the AWS SDK takes. */
final class ChunkStream extends InputStream {
    private final ObjectStore.Chunks chunks;

    /** Null at the end. */
    private @Nullable ByteBuffer unread = ByteBuffer.allocate(0);

    ChunkStream(ObjectStore.Chunks chunks) {
        this.chunks = chunks;
    }

    @Override
    public int read() throws IOException {
        var one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        while (unread != null && !unread.hasRemaining()) {
            unread = chunks.next();
        }
        if (unread == null) {
            return -1;
        }
        int count = Math.min(length, unread.remaining());
        unread.get(target, start, count);
        return count;
    }

    @Override
    public void close() {
        unread = null;
        chunks.close();
    }
}
