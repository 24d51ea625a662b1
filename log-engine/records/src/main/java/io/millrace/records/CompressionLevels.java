package io.millrace.records;

/** The level of each codec that has levels. */
public record CompressionLevels(int gzip, int lz4, int zstd) {
    /** Kafka's defaults. */
    public static final CompressionLevels DEFAULT = new CompressionLevels(-1, 9, 3);
}
