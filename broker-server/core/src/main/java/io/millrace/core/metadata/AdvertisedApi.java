package io.millrace.core.metadata;

/** One of the Kafka APIs that ApiVersions lists. The Kafka front end supplies these, and gRPC shows them too. */
public record AdvertisedApi(short key, String name, short minVersion, short maxVersion) {}
