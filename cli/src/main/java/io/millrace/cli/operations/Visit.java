package io.millrace.cli.operations;

import io.millrace.cli.common.Failures;
import io.millrace.client.admin.Operations;
import io.millrace.v1.DescribeNodeResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What was found at an address.
 *
 * @param node null if nothing answered
 * @param failure why not, as a sentence
 */
record Visit(String address, @Nullable DescribeNodeResponse node, String failure) {
    /** Never fails. */
    static CompletableFuture<Visit> to(String address, Operations operations, Duration patience) {
        try {
            return operations
                    .describeNode(address, patience)
                    .handle((node, failure) ->
                            failure == null ? new Visit(address, node, "") : failed(address, Failures.unwrap(failure)));
        } catch (IllegalArgumentException malformed) {
            return CompletableFuture.completedFuture(failed(address, malformed));
        }
    }

    boolean foundStartedBroker() {
        return node != null && node.getStarted();
    }

    private static Visit failed(String address, Throwable failure) {
        return new Visit(address, null, Words.sentence(String.valueOf(failure.getMessage())));
    }
}
