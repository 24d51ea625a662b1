/**
 * Reading records. Start at {@link io.millrace.client.consumer.Consumer}.
 *
 * <p>Nearly all state belongs to the application's thread: a {@code AssignedPartition} for each partition, which {@code PositionResolver}
 * places and the {@code Fetcher} feeds, and the {@code ConsumerCoordinator} that adds and removes cursors. The client's loop
 * only heartbeats ({@code MembershipManager}), commits ({@code OffsetCommitter}) and receives ({@code ConsumerFetchStream}), and rings the
 * {@code PollSignal} when it has news.
 */
@NullMarked
package io.millrace.client.consumer;

import org.jspecify.annotations.NullMarked;
