package io.millrace.client.producer;

/** The codec for a producer's batches. */
public enum Compression {
    NONE,
    GZIP,
    SNAPPY,
    LZ4,
    ZSTD
}
