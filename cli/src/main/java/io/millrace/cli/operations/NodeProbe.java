package io.millrace.cli.operations;

import io.millrace.cli.common.CommandErrors;
import io.millrace.client.admin.Operations;
import io.millrace.v1.DescribeNodeResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The result of calling DescribeNode at an address.
 *
 * @param node null if nothing answered
 * @param failure why nothing answered, as a sentence
 * @param isRefused whether the connection was refused
 */
record NodeProbe(String address, @Nullable DescribeNodeResponse node, String failure, boolean isRefused) {
    /** The future never fails: an error becomes the probe's {@code failure}. */
    static CompletableFuture<NodeProbe> to(String address, Operations operations, Duration timeout) {
        try {
            return operations
                    .describeNode(address, timeout)
                    .handle((node, failure) -> failure == null
                            ? new NodeProbe(address, node, "", false)
                            : failed(address, CommandErrors.unwrap(failure)));
        } catch (IllegalArgumentException malformed) {
            return CompletableFuture.completedFuture(failed(address, malformed));
        }
    }

    boolean found(int brokerId, String clusterId) {
        return node != null
                && node.getNodeId() == brokerId
                && node.getClusterId().equals(clusterId);
    }

    /** The remedy if a broker should have answered here. */
    String remedy() {
        return isRefused
                ? "Start it."
                : "See whether its process runs. If so, it is frozen, cut off or at another address, and its log may"
                        + " say which; if not, start it.";
    }

    boolean foundStartedBroker() {
        return node != null && node.getStarted();
    }

    private static NodeProbe failed(String address, Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        // The JDK and Netty tell a refused connection from other failures only by this text.
        return new NodeProbe(address, null, CommandErrors.sentence(message), message.contains("Connection refused"));
    }
}
