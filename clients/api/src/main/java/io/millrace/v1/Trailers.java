package io.millrace.v1;

import io.grpc.Metadata;

/** The gRPC trailers of a refused call. */
public final class Trailers {
    /** Kafka's name for the error, such as UNKNOWN_TOPIC_OR_PARTITION. */
    public static final Metadata.Key<String> ERROR =
            Metadata.Key.of("millrace-error", Metadata.ASCII_STRING_MARSHALLER);

    private Trailers() {}
}
