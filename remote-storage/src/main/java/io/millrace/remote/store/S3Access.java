package io.millrace.remote.store;

/**
 * How S3 is reached. An empty text is a setting that is not given.
 *
 * @param usesInstanceRole whether the machine's or container's metadata service may be asked for credentials
 */
public record S3Access(
        String endpoint, String region, String accessKeyId, String secretAccessKey, boolean usesInstanceRole) {
    @Override
    public String toString() {
        return "S3 at " + (endpoint.isEmpty() ? "AWS" : endpoint);
    }
}
