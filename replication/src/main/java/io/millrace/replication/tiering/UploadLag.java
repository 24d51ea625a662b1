package io.millrace.replication.tiering;

/**
 * What is due in the object store and not there yet.
 *
 * @param ageMs how long the oldest of those bytes has been due
 * @param problem why an upload has failed or cannot start; empty if none has
 */
public record UploadLag(int partitions, long bytes, long ageMs, String problem) {
    public static final UploadLag NONE = new UploadLag(0, 0, 0, "");

    public UploadLag and(UploadLag other) {
        return new UploadLag(
                partitions + other.partitions,
                bytes + other.bytes,
                Math.max(ageMs, other.ageMs),
                problem.isEmpty() ? other.problem : problem);
    }
}
