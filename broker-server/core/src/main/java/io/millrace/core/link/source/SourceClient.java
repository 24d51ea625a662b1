package io.millrace.core.link.source;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.metadata.access.Acl;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Appended;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Makes one attempt at each request to a link's source. Use it only on its loop, where its futures complete too. A request
 * that was not sent is refused with LEADER_NOT_AVAILABLE, and one that got no answer with REQUEST_TIMED_OUT.
 */
public interface SourceClient {
    /** An override is set on the topic, and is no default of the broker. */
    record SourceConfig(String key, String value, boolean isOverride) {}

    /** Null stands for all topics. Asking creates none. */
    CompletableFuture<Outcome<SourceMetadata>> metadata(@Nullable Collection<String> topics);

    /** Reads as a consumer with read_uncommitted. The partitions have one leader. The caller closes the result. */
    CompletableFuture<Outcome<SourceFetch>> fetch(List<SourceFetch.Wanted> partitions, int maxWaitMs, int maxBytes);

    CompletableFuture<Outcome<Long>> startOffset(SourcePartition partition);

    /** The high watermark. Unlike the one in a fetch, it is never below what an earlier leader has shown (KIP-207). */
    CompletableFuture<Outcome<Long>> endOffset(SourcePartition partition);

    /** Writes with acks=all. The batch becomes the client's. A partition may have one write at a time. */
    CompletableFuture<Outcome<Appended>> produce(SourcePartition partition, RecordBatch batch);

    /** A result for each topic, in their order. */
    CompletableFuture<Outcome<List<Outcome<List<SourceConfig>>>>> configs(List<String> topics);

    /** Empty without an authorizer. ACLs of a kind that Millrace lacks are left out. */
    CompletableFuture<Outcome<List<Acl>>> acls();

    /** The groups that this broker coordinates. */
    CompletableFuture<Outcome<List<String>>> groups(Address broker);

    /** Refused with GROUP_ID_NOT_FOUND if the source has never had a group. */
    CompletableFuture<Outcome<Address>> findCoordinator(String groupId);

    /** With {@code requireStable}, refused while a transaction may change one of them. */
    CompletableFuture<Outcome<Map<TopicPartition, OffsetCommit>>> offsets(
            Address coordinator, String groupId, boolean requireStable);

    CompletableFuture<Outcome<Integer>> countScramUsers();

    CompletableFuture<Outcome<Integer>> countQuotas();

    /** Refuses the requests that are open. */
    void close();
}
