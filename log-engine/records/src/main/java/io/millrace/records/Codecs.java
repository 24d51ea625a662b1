package io.millrace.records;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4FrameInputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.xxhash.XXHashFactory;
import org.xerial.snappy.SnappyError;
import org.xerial.snappy.SnappyOutputStream;

/** The streams behind each {@link Compression}. A native library is loaded by the first batch that needs it. */
final class Codecs {
    private static final int GZIP_BUFFER_BYTES = 8 * 1024;

    /** From this level on, zstd's own choice of window and tables takes up to 700 MB of native memory for a stream. */
    private static final int FIRST_LARGE_ZSTD_LEVEL = 17;

    private static final int MAX_ZSTD_LOG = 22;

    private Codecs() {}

    static InputStream decompress(Compression compression, ByteBuffer payload) {
        try {
            return switch (compression) {
                case NONE -> new BufferStream(payload);
                case GZIP -> new GZIPInputStream(new BufferStream(payload), GZIP_BUFFER_BYTES);
                case SNAPPY -> new SnappyBlocks(payload);
                case LZ4 -> singleLz4Frame(new BufferStream(payload));
                case ZSTD -> new ZstdInputStreamNoFinalizer(new BufferStream(payload), RecyclingBufferPool.INSTANCE);
            };
        } catch (IOException | RuntimeException e) {
            throw undecodable(e);
        } catch (LinkageError | SnappyError e) {
            throw unavailable(compression, e);
        }
    }

    /** A copy of the batch in another codec, refused as soon as it outgrows the limit. */
    static RecordBatch recompress(
            RecordBatch batch, Compression compression, CompressionLevels levels, int maxBytes, Runnable checkpoint) {
        var sink = new BatchSink(maxBytes);
        sink.reserve(RecordBatch.HEADER_BYTES).put(batch.bytes().limit(RecordBatch.HEADER_BYTES));
        try (var records = new RecordInput(batch, checkpoint);
                OutputStream out = compress(compression, levels, sink)) {
            records.transferTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException("Compressing in memory failed", e);
        }
        var copy = RecordBatch.at(sink.written().flip(), 0);
        copy.sealAs(compression);
        return copy;
    }

    /** The libraries report bad input with all kinds of exceptions. */
    static InvalidBatchException undecodable(Exception cause) {
        return cause instanceof InvalidBatchException refusal
                ? refusal
                : new InvalidBatchException(BatchFault.INVALID_RECORD, "The records cannot be decompressed", cause);
    }

    static OutputStream compress(Compression compression, CompressionLevels levels, OutputStream sink)
            throws IOException {
        try {
            return switch (compression) {
                case NONE -> sink;
                case GZIP -> new LeveledGzipStream(sink, levels.gzip());
                case SNAPPY -> new SnappyOutputStream(sink);
                case LZ4 -> lz4Frame(sink, levels.lz4());
                case ZSTD -> zstdFrame(sink, levels.zstd());
            };
        } catch (LinkageError | SnappyError e) {
            throw unavailable(compression, e);
        }
    }

    /** As in Kafka, the default level stands for the fast compressor, and any other for LZ4 HC. */
    private static OutputStream lz4Frame(OutputStream sink, int level) throws IOException {
        LZ4Factory factory = LZ4Factory.fastestInstance();
        return new LZ4FrameOutputStream(
                sink,
                LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB,
                -1,
                level == CompressionLevels.DEFAULT.lz4() ? factory.fastCompressor() : factory.highCompressor(level),
                XXHashFactory.fastestInstance().hash32(),
                LZ4FrameOutputStream.FLG.Bits.BLOCK_INDEPENDENCE);
    }

    private static OutputStream zstdFrame(OutputStream sink, int level) throws IOException {
        var out = new ZstdOutputStreamNoFinalizer(sink, RecyclingBufferPool.INSTANCE, level);
        return level < FIRST_LARGE_ZSTD_LEVEL
                ? out
                : out.setWindowLog(MAX_ZSTD_LOG).setChainLog(MAX_ZSTD_LOG).setHashLog(MAX_ZSTD_LOG);
    }

    /** Java consumers stop at the end of the first frame, so records in a second one must not count. */
    private static InputStream singleLz4Frame(InputStream in) throws IOException {
        return new LZ4FrameInputStream(
                in,
                LZ4Factory.fastestInstance().safeDecompressor(),
                XXHashFactory.fastestInstance().hash32(),
                true);
    }

    private static InvalidBatchException unavailable(Compression compression, Error cause) {
        return new InvalidBatchException(
                BatchFault.UNSUPPORTED_COMPRESSION, "The " + compression + " library cannot be loaded", cause);
    }

    private static final class LeveledGzipStream extends GZIPOutputStream {
        LeveledGzipStream(OutputStream sink, int level) throws IOException {
            super(sink, GZIP_BUFFER_BYTES);
            def.setLevel(level);
        }
    }

    private static final class BufferStream extends InputStream {
        private final ByteBuffer bytes;

        BufferStream(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read() {
            return bytes.hasRemaining() ? bytes.get() & 0xFF : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            int count = Math.min(length, bytes.remaining());
            bytes.get(target, offset, count);
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public int available() {
            return bytes.remaining();
        }
    }
}
