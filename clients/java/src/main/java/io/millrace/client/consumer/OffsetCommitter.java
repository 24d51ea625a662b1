package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.GroupServiceGrpc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends commits one at a time, so that a retry cannot undo a later commit. Queued commits are merged. Thread-safe. */
final class OffsetCommitter {
    private static final class Commit {
        final GroupMembership committer;
        final Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        final CompletableFuture<Void> result = new CompletableFuture<>();

        Commit(GroupMembership committer) {
            this.committer = committer;
        }
    }

    private final ClusterClient link;
    private final List<? extends ConsumerInterceptor<?, ?>> interceptors;
    private CompletableFuture<?> last = completedFuture(true);
    private @Nullable Commit waiting;

    OffsetCommitter(ClusterClient link, List<? extends ConsumerInterceptor<?, ?>> interceptors) {
        this.link = link;
        this.interceptors = interceptors;
    }

    /** The future completes off the loop. */
    synchronized CompletableFuture<Void> commit(
            GroupMembership committer, Map<TopicPartition, OffsetAndMetadata> offsets) {
        if (waiting != null && waiting.committer.equals(committer)) {
            waiting.offsets.putAll(offsets);
            return waiting.result;
        }
        var commit = new Commit(committer);
        commit.offsets.putAll(offsets);
        waiting = commit;
        last = afterPending(() -> send(commit));
        last.whenCompleteAsync((reply, failure) -> report(commit, failure), ForkJoinPool.commonPool());
        return commit.result;
    }

    synchronized <T> CompletableFuture<T> afterPending(Supplier<CompletableFuture<T>> next) {
        return last.handle((reply, failure) -> next).thenCompose(Supplier::get);
    }

    /** Blocks until the commits made so far have succeeded or failed, or the deadline has passed. */
    void awaitPending(Deadline deadline) {
        ClientFutures.awaitEnd(afterPending(() -> completedFuture(true)), deadline);
    }

    private synchronized CompletableFuture<CommitOffsetsResponse> send(Commit commit) {
        if (commit.equals(waiting)) {
            waiting = null;
        }
        return commit.offsets.isEmpty()
                ? completedFuture(CommitOffsetsResponse.getDefaultInstance())
                : link.call(
                        GroupServiceGrpc.getCommitOffsetsMethod(),
                        OffsetMessages.commit(commit.committer, commit.offsets).build());
    }

    @SuppressWarnings("NullAway") // A future of Void completes with null.
    private void report(Commit commit, @Nullable Throwable failure) {
        if (failure != null) {
            commit.result.completeExceptionally(ClientFutures.failureOf(failure));
            return;
        }
        for (ConsumerInterceptor<?, ?> interceptor :
                commit.offsets.isEmpty() ? List.<ConsumerInterceptor<?, ?>>of() : interceptors) {
            try {
                interceptor.onCommit(Map.copyOf(commit.offsets));
            } catch (Throwable e) {
                ClientLog.warn("An interceptor's onCommit failed", e);
            }
        }
        commit.result.complete(null);
    }
}
