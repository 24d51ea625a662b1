package io.millrace.kafka;

import io.millrace.core.limits.ClientMemory;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.security.ConnectionSession;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.request.FetchState;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.SaslState;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's connection. All of it runs on the channel's event loop, except {@link #scheduleProcessing} and {@link #encode}. */
final class KafkaConnection extends ChannelInboundHandlerAdapter {
    record Settings(ConnectionSession session, int maxFrameBytes, long maxIdleMs, RequestLog requestLog) {}

    private enum State {
        OPEN,
        /** Nothing more is read. Requests that came before the bad one still get their responses. */
        CLOSING,
        /** Nothing more is sent. */
        CLOSED
    }

    private static final Logger LOG = LoggerFactory.getLogger(KafkaConnection.class);
    private static final long MAX_WRITE_STALL_MS = 30_000;

    private final Channel channel;
    private final Loop loop;
    private final ApiTable apis;
    private final SaslState sasl;
    private final Consumer<Throwable> onFatal;
    private final FrameDecoder frameDecoder;
    private final RequestPipeline pipeline = new RequestPipeline();
    private final FetchState fetchState = new FetchState();
    private final ResponseWriter writer;
    private final DeadlineTimer idleTimer;
    private final long maxIdleMs;
    private final AtomicBoolean isProcessingScheduled = new AtomicBoolean();
    private final ClientMemory memory;
    private final ClientMemory.Account account;
    private final ClientMemory.Charge writes;

    /** Set while a quota throttles the client, which delays its next request. */
    private Loop.@Nullable Timer throttle;

    private long throttledUntilMs = Long.MIN_VALUE;
    private State state = State.OPEN;
    private final RequestLog requestLog;

    // What held later requests back, for the request log.
    private long throttleEndNs = System.nanoTime();
    private long intendedWaitEndNs = throttleEndNs;

    KafkaConnection(
            Channel channel,
            Loop loop,
            ApiTable apis,
            Settings settings,
            ClientMemory memory,
            Consumer<Throwable> onFatal) {
        this.memory = memory;
        account = memory.open(channel.eventLoop(), this::evict);
        writes = account.newWorkCharge();
        this.channel = channel;
        this.loop = loop;
        this.apis = apis;
        this.onFatal = onFatal;
        sasl = new SaslState(settings.session());
        frameDecoder = new FrameDecoder(
                channel.alloc(),
                settings.maxFrameBytes(),
                bytes -> account.tryHold(keptBytes() + bytes),
                sasl::expectsBareToken);
        writer = new ResponseWriter(channel, loop, MAX_WRITE_STALL_MS);
        maxIdleMs = settings.maxIdleMs();
        requestLog = settings.requestLog();
        idleTimer = new DeadlineTimer(loop, this::closeIfIdle);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        restartIdleTimer();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var input = (ByteBuf) message;
        try {
            if (state == State.OPEN) {
                long nowNs = System.nanoTime();
                frameDecoder.read(input, frame -> pipeline.add(sasl.asRequest(frame), nowNs));
                sasl.checkFrameSize(frameDecoder.claimedBytes());
            }
        } catch (ProtocolException | OutOfMemoryError e) {
            // The only large allocation here is this client's frame, so only this connection is closed for it.
            report(e);
            frameDecoder.release();
            state = State.CLOSING;
        } finally {
            input.release();
        }
        advance();
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        process();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            scheduleProcessing();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stopAnswering();
        frameDecoder.release();
        idleTimer.close();
        if (throttle != null) {
            throttle.cancel();
        }
        account.close();
        scheduleProcessing();
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
        if (fault instanceof Error) {
            onFatal.accept(fault);
        } else if (!(fault instanceof IOException)) {
            report(fault);
        }
        channel.close();
    }

    /** A negative {@code connections.max.idle.ms} stands for never. */
    private void restartIdleTimer() {
        if (maxIdleMs >= 0) {
            idleTimer.set(maxIdleMs);
        }
    }

    private void closeIfIdle() {
        if (pipeline.isEmpty()) {
            LOG.debug("Closing the connection from {}: it has been idle for {} ms", channel.remoteAddress(), maxIdleMs);
            writer.closeWhenSent();
        }
    }

    /** May be called on any thread. Responses that complete before the loop gets here share one pass and one flush. */
    private void scheduleProcessing() {
        if (isProcessingScheduled.compareAndSet(false, true)) {
            loop.execute(() -> {
                isProcessingScheduled.set(false);
                process();
            });
        }
    }

    private void process() {
        advance();
        writer.flush();
        restartIdleTimer();
        if (state == State.CLOSING && pipeline.isEmpty()) {
            closeAfterResponses();
        }
    }

    private void advance() {
        do {
            for (InFlightRequest done = pipeline.finishNext(); done != null; done = pipeline.finishNext()) {
                finish(done);
            }
        } while (startNext());
        // A full socket backs requests up, and so pauses reads too. Until then reads continue, to notice a disconnect.
        boolean mustPause = pipeline.isBackedUp() || (!pipeline.isEmpty() && memory.isScarce());
        channel.config().setAutoRead(state == State.OPEN && !mustPause);
        writes.set(pipeline.writingBytes());
        account.hold(keptBytes());
    }

    private long keptBytes() {
        return frameDecoder.heldBytes()
                + ClientMemory.HEAP_WEIGHT * fetchState.heapBytes()
                + pipeline.heldBytes()
                - pipeline.writingBytes();
    }

    private void evict(String reason) {
        LOG.warn("Closing the connection from {}: {}", channel.remoteAddress(), reason);
        stopAnswering();
        frameDecoder.release();
        channel.close();
        advance();
    }

    private boolean startNext() {
        if (state != State.CLOSED && (throttle != null || !writer.hasRoom())) {
            return false;
        }
        InFlightRequest inFlightRequest =
                pipeline.startNext(frame -> InFlightRequest.start(frame, apis, sasl, fetchState, loop, this::encode));
        if (inFlightRequest == null) {
            return false;
        }
        inFlightRequest.context().markHeld(throttleEndNs, intendedWaitEndNs);
        applyThrottle(inFlightRequest.context());
        if (inFlightRequest.response().isCompletedExceptionally()) {
            pipeline.dropWaiting(frame -> true);
            state = state == State.OPEN ? State.CLOSING : state;
        } else if (!inFlightRequest.response().isDone()) {
            inFlightRequest.response().whenComplete((response, fault) -> scheduleProcessing());
        }
        return true;
    }

    /**
     * Enforces the throttle, which a client may ignore (KIP-219). It is known when a request starts or ends.
     */
    private void applyThrottle(RequestContext context) {
        int throttleMs = context.takeThrottleMs();
        if (throttleMs > 0 && state != State.CLOSED && loop.nowMs() + throttleMs > throttledUntilMs) {
            if (throttle != null) {
                throttle.cancel();
            }
            throttledUntilMs = loop.nowMs() + throttleMs;
            throttle = loop.schedule(throttleMs, () -> {
                throttle = null;
                throttleEndNs = System.nanoTime();
                process();
            });
        }
    }

    private void finish(InFlightRequest inFlightRequest) {
        inFlightRequest.frame().release();
        RequestContext request = inFlightRequest.context();
        request.onFinished();
        if (request.hasIntendedWait()) {
            intendedWaitEndNs = request.answeredNs();
        }
        applyThrottle(request);
        try {
            deliver(inFlightRequest.response().join().get(), request);
        } catch (RuntimeException e) {
            // The front end has no shared state that the exception could have corrupted, so only this connection is
            // closed.
            if (state != State.CLOSED) {
                report(e instanceof CompletionException && e.getCause() != null ? e.getCause() : e);
                closeAfterResponses();
            }
        }
    }

    private EncodedResponse encode(KafkaResponse response, RequestContext context) {
        return EncodedResponse.of(response, context, channel.alloc(), account, writer.isEncrypted());
    }

    private void deliver(EncodedResponse response, RequestContext request) {
        if (response.pieces().isEmpty() || state == State.CLOSED) {
            response.drop();
            request.onSent(requestLog);
        } else {
            writer.write(response.pieces(), sent -> {
                response.release().run();
                request.onSent(requestLog);
            });
        }
        if (response.closesConnection()) {
            closeAfterResponses();
        }
    }

    private void closeAfterResponses() {
        stopAnswering();
        writer.closeWhenSent();
    }

    private void stopAnswering() {
        state = State.CLOSED;
        pipeline.abandonAllButProduces();
        fetchState.close();
    }

    private void report(Throwable fault) {
        if (fault instanceof ProtocolException) {
            LOG.info(
                    "Closing the connection from {} after a bad request: {}",
                    channel.remoteAddress(),
                    fault.getMessage());
        } else {
            LOG.error(
                    "Closing the connection from {}: its request could not be served", channel.remoteAddress(), fault);
        }
    }
}
