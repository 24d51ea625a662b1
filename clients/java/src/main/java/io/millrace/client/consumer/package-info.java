/**
 * Reading records. Start at {@link io.millrace.client.consumer.Consumer}.
 *
 * <p>Nearly all state belongs to the application's thread: a {@code Cursor} for each partition, which {@code Positions}
 * places and the {@code Fetcher} feeds, and the {@code Subscription} that adds and removes cursors. The client's loop
 * only heartbeats ({@code Membership}), commits ({@code Committer}) and receives ({@code FetchStream}), and rings the
 * {@code Doorbell} when it has news.
 */
@NullMarked
package io.millrace.client.consumer;

import org.jspecify.annotations.NullMarked;
