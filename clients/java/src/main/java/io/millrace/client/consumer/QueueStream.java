package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.DeliveredRecord;
import io.millrace.v1.Disposition;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveResponse;
import io.millrace.v1.Settlement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One Receive call, which is one member of a share group. Thread-safe.
 *
 * <p>The broker sends records whether or not the application polls, and each lock that runs out costs a record one of
 * its deliveries. So the stream renews the records that wait for a poll, and leaves the group once the application has
 * neither polled nor settled for as long as a lock lasts.
 */
final class QueueStream extends ClientCall.Listener<ReceiveResponse> {
    /** Lets the settlements of a quick loop share a request. */
    private static final int LINGER_MS = 10;

    private static final int CHECKS_PER_LOCK = 4;

    record RecordId(TopicPartition partition, long offset) {}

    record Delivery(RecordId id, DeliveredRecord delivered, int lockDurationMs) {}

    /** @param partitions those whose failure the application is told of */
    private record Unanswered(Set<TopicPartition> partitions, CompletableFuture<Boolean> answered, Future<?> timeout) {}

    private final ClusterClient link;
    private final BrokerAddress broker;
    private final PollSignal pollSignal;
    private final SettlementFailures failures;
    private final ClientCall<ReceiveRequest, ReceiveResponse> call;
    private final Map<RecordId, Delivery> unpolled = new LinkedHashMap<>();
    private final Map<RecordId, Disposition> unsent = new LinkedHashMap<>();
    private final Deque<Unanswered> unanswered = new ArrayDeque<>();
    private final CompletableFuture<CallFailure> ended = new CompletableFuture<>();

    private @Nullable String memberId;
    private boolean isOpen = true;
    private boolean isPolling;
    private int lockDurationMs;
    private long lastUseNs = System.nanoTime();

    QueueStream(ClusterClient link, BrokerAddress broker, PollSignal pollSignal, SettlementFailures failures) {
        this.link = link;
        this.broker = broker;
        this.pollSignal = pollSignal;
        this.failures = failures;
        this.call = link.newCall(
                broker, QueueServiceGrpc.getReceiveMethod(), CallOptions.DEFAULT.withExecutor(link.loop()));
    }

    synchronized void start(ReceiveRequest.Join join) {
        call.start(this, new Metadata());
        // The join's max_unsettled bounds what arrives.
        call.request(Integer.MAX_VALUE);
        call.sendMessage(ReceiveRequest.newBuilder().setJoin(join).build());
    }

    synchronized Optional<String> memberId() {
        return Optional.ofNullable(isOpen ? memberId : null);
    }

    /** Why the stream has ended. Null until then. */
    @Nullable
    CallFailure end() {
        return ended.isDone() ? ended.join() : null;
    }

    /** The records that have arrived. Sends the settlements first, since the broker waits for those to send more. */
    synchronized List<Delivery> take() {
        isPolling = true;
        flush();
        List<Delivery> taken = List.copyOf(unpolled.values());
        unpolled.clear();
        return taken;
    }

    /** The application counts as active from a {@link #take} until this. */
    synchronized void onPollEnd() {
        isPolling = false;
        lastUseNs = System.nanoTime();
    }

    synchronized void settle(RecordId id, Disposition disposition) {
        lastUseNs = System.nanoTime();
        if (!isOpen) {
            failures.add(
                    id.partition(),
                    new MillraceException(
                            "INVALID_RECORD_STATE",
                            "The member that held offset " + id.offset() + " has left the group"));
            return;
        }
        if (unsent.isEmpty()) {
            link.loop().schedule(this::flush, LINGER_MS, MILLISECONDS);
        }
        if (disposition == Disposition.DISPOSITION_RENEW) {
            unsent.putIfAbsent(id, disposition);
        } else {
            unsent.put(id, disposition);
            // If its lock ran out and it came again, this settles the second delivery too.
            unpolled.remove(id);
        }
    }

    /** Completes when every settlement so far has been answered, or has failed. */
    synchronized CompletableFuture<Boolean> flush() {
        if (!unsent.isEmpty()) {
            send(unsent, partitionsOfUnsent());
            unsent.clear();
        }
        return unanswered.isEmpty()
                ? CompletableFuture.completedFuture(true)
                : unanswered.getLast().answered();
    }

    /** Completes when the broker has answered the settlements, and has released the other records. */
    synchronized CompletableFuture<?> leave() {
        if (isOpen) {
            flush();
            isOpen = false;
            unpolled.clear();
            call.halfClose();
            abortUnlessAnswered();
        }
        return ended;
    }

    /** Does nothing if the stream has ended. */
    synchronized void abort(String errorName, String message) {
        if (!ended.isDone()) {
            call.cancel(message, null);
            finish(new CallFailure(errorName, message, true, true));
        }
    }

    @Override
    public synchronized void onMessage(ReceiveResponse response) {
        if (response.hasJoined()) {
            memberId = response.getJoined().getMemberId();
        } else if (response.hasRecords() && isOpen) {
            onRecords(response.getRecords());
        } else if (response.hasSettled() && !ended.isDone()) {
            onSettled(response.getSettled());
        }
    }

    @Override
    public synchronized void onClose(Status status, Metadata trailers) {
        finish(CallFailure.of(broker, status, trailers));
    }

    private void onRecords(ReceiveResponse.Records records) {
        boolean isFirst = lockDurationMs == 0;
        lockDurationMs = records.getLockDurationMs();
        if (isFirst) {
            scheduleCheck();
        }
        var partition = new TopicPartition(records.getTopic(), records.getPartition());
        for (DeliveredRecord each : records.getRecordsList()) {
            var id = new RecordId(partition, each.getRecord().getOffset());
            unpolled.put(id, new Delivery(id, each, lockDurationMs));
        }
        pollSignal.signal();
    }

    private void onSettled(ReceiveResponse.Settled settled) {
        Unanswered request = unanswered.remove();
        for (ReceiveResponse.Refused each : settled.getRefusedList()) {
            var partition = new TopicPartition(each.getTopic(), each.getPartition());
            if (request.partitions().contains(partition)) {
                // A leader that fails may have stored the settlements all the same.
                CallFailure refusal = CallFailure.of(each.getRefusal(), false);
                failures.add(partition, refusal.toException(refusal.isRetriable()));
            }
        }
        complete(request);
    }

    private void scheduleCheck() {
        link.loop().schedule(this::checkLocks, lockDurationMs / CHECKS_PER_LOCK, MILLISECONDS);
    }

    private synchronized void checkLocks() {
        if (!isOpen) {
            return;
        }
        if (!isPolling && NANOSECONDS.toMillis(System.nanoTime() - lastUseNs) > lockDurationMs) {
            ClientLog.warn("Leaving the share group until the next poll: nothing was polled, settled or renewed for"
                    + " share.record.lock.duration.ms (" + lockDurationMs + ")");
            leave();
            return;
        }
        if (!unpolled.isEmpty()) {
            var renewals = new LinkedHashMap<RecordId, Disposition>();
            unpolled.keySet().forEach(id -> renewals.put(id, Disposition.DISPOSITION_RENEW));
            send(renewals, Set.of());
        }
        scheduleCheck();
    }

    private void send(Map<RecordId, Disposition> settlements, Set<TopicPartition> reported) {
        unanswered.add(new Unanswered(reported, new CompletableFuture<>(), abortUnlessAnswered()));
        call.sendMessage(
                ReceiveRequest.newBuilder().setSettle(inRanges(settlements)).build());
    }

    private Future<?> abortUnlessAnswered() {
        return link.loop()
                .schedule(
                        () -> abort(MillraceException.TIMED_OUT, "No answer from " + broker + ": timed out"),
                        link.settings().apiTimeoutMs(),
                        MILLISECONDS);
    }

    private void finish(CallFailure why) {
        isOpen = false;
        unpolled.clear();
        unanswered.forEach(request -> request.partitions().forEach(each -> failures.add(each, why.toException(true))));
        partitionsOfUnsent().forEach(each -> failures.add(each, why.toException(false)));
        unsent.clear();
        while (!unanswered.isEmpty()) {
            complete(unanswered.remove());
        }
        ended.complete(why);
        pollSignal.signal();
    }

    private Set<TopicPartition> partitionsOfUnsent() {
        return unsent.keySet().stream().map(RecordId::partition).collect(Collectors.toSet());
    }

    private static void complete(Unanswered request) {
        request.timeout().cancel(false);
        request.answered().complete(true);
    }

    private static ReceiveRequest.Settle.Builder inRanges(Map<RecordId, Disposition> settlements) {
        var request = ReceiveRequest.Settle.newBuilder();
        Settlement.Builder range = null;
        for (var each : settlements.entrySet()) {
            RecordId id = each.getKey();
            if (range == null
                    || range.getOffset() + range.getCount() != id.offset()
                    || range.getDisposition() != each.getValue()
                    || range.getPartition() != id.partition().partition()
                    || !range.getTopic().equals(id.partition().topic())) {
                range = request.addSettlementsBuilder()
                        .setTopic(id.partition().topic())
                        .setPartition(id.partition().partition())
                        .setOffset(id.offset())
                        .setDisposition(each.getValue());
            }
            range.setCount(range.getCount() + 1);
        }
        return request;
    }
}
