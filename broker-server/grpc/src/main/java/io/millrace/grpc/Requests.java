package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;

import io.millrace.metadata.ErrorCode;
import io.millrace.replication.Acks;

/** Reads the fields that several requests share. A bad value throws the status that ends the call. */
final class Requests {
    /** Well below the 4 MiB that gRPC clients accept unless they are told otherwise. */
    private static final int DEFAULT_FETCH_BYTES = 1 << 20;

    private static final int MAX_FETCH_BYTES = 16 << 20;

    private Requests() {}

    static Acks acks(io.millrace.v1.Acks acks) {
        return switch (acks) {
            case ACKS_UNSPECIFIED, ACKS_ALL -> Acks.ALL;
            case ACKS_LEADER -> Acks.LEADER;
            case UNRECOGNIZED ->
                throw Statuses.status(ErrorCode.INVALID_REQUIRED_ACKS, "acks must be ACKS_ALL or ACKS_LEADER");
        };
    }

    static int fetchBytes(int maxBytes) {
        require(maxBytes >= 0, "max_bytes cannot be negative");
        return maxBytes == 0 ? DEFAULT_FETCH_BYTES : Math.min(maxBytes, MAX_FETCH_BYTES);
    }
}
