/**
 * Reading records. Start at {@link io.millrace.client.consumer.Consumer}.
 *
 * <p>Nearly all state belongs to the application's thread. {@code SubscriptionState} has an {@code AssignedPartition}
 * for each partition, which {@code ConsumerCoordinator} adds and removes, {@code PositionResolver} positions and
 * {@code Fetcher} supplies with data. The client's loop only heartbeats ({@code MembershipManager}), commits
 * ({@code OffsetCommitter}) and receives ({@code ConsumerFetchStream}), and wakes the poll through {@code PollSignal}.
 *
 * <p>{@link io.millrace.client.consumer.QueueConsumer} reads in a share group, through one {@code QueueStream} at a time.
 */
@NullMarked
package io.millrace.client.consumer;

import org.jspecify.annotations.NullMarked;
