package io.millrace.core.stats;

/** What clients have written and read. Bytes are those of record batches, so they are compressed if the batches are. */
public record Traffic(long producedBytes, long producedRecords, long fetchedBytes, long fetchedRecords) {
    static final Traffic NONE = new Traffic(0, 0, 0, 0);

    Traffic plus(Traffic other) {
        return new Traffic(
                producedBytes + other.producedBytes,
                producedRecords + other.producedRecords,
                fetchedBytes + other.fetchedBytes,
                fetchedRecords + other.fetchedRecords);
    }

    long bytes() {
        return producedBytes + fetchedBytes;
    }
}
