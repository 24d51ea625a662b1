package io.millrace.records;

/** How a batch's records are compressed. */
public enum Compression {
    NONE(0),
    GZIP(1),
    SNAPPY(2),
    LZ4(3),
    ZSTD(4);

    private static final Compression[] ALL = values();

    private final int id;

    Compression(int id) {
        this.id = id;
    }

    /** The number that stands for this codec in a batch's attributes. */
    int id() {
        return id;
    }

    static Compression withId(int id) {
        for (Compression each : ALL) {
            if (each.id == id) {
                return each;
            }
        }
        throw new InvalidBatchException(BatchFault.UNSUPPORTED_COMPRESSION, "Unknown compression codec " + id);
    }
}
