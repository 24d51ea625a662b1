package io.millrace.kafka;

import io.millrace.core.limits.ClientMemory;
import io.millrace.core.security.Session;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.apis.Call;
import io.millrace.kafka.apis.Reply;
import io.millrace.kafka.apis.SignIn;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.metadata.runtime.Loop;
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

/** One client's connection. All of it runs on the channel's event loop, except {@link #requestTurn} and {@link #encode}. */
final class Connection extends ChannelInboundHandlerAdapter {
    record Settings(Session session, int maxFrameBytes, long maxIdleMs) {}

    private enum State {
        OPEN,
        /** Nothing more is read; what came before the fault is still answered. */
        CLOSING,
        /** Nothing more is sent. */
        CLOSED
    }

    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final long MAX_WRITE_STALL_MS = 30_000;

    private final Channel channel;
    private final Loop loop;
    private final ApiTable apis;
    private final SignIn signIn;
    private final Consumer<Throwable> onFatal;
    private final Framer framer;
    private final Pipeline pipeline = new Pipeline();
    private final ReplyWriter writer;
    private final Watchdog idleness;
    private final AtomicBoolean isTurnRequested = new AtomicBoolean();
    private final ClientMemory memory;
    private final ClientMemory.Account account;
    private final ClientMemory.Charge writes;

    /** Set while a quota holds the client's requests back. */
    private Loop.@Nullable Timer throttle;

    private State state = State.OPEN;

    Connection(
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
        signIn = new SignIn(settings.session());
        framer = new Framer(
                channel.alloc(),
                settings.maxFrameBytes(),
                bytes -> account.tryHold(keptBytes() + bytes),
                signIn::expectsBareToken);
        writer = new ReplyWriter(channel, loop, MAX_WRITE_STALL_MS);
        idleness = new Watchdog(loop, settings.maxIdleMs(), pipeline::isEmpty, writer::closeWhenSent);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        idleness.feed();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var input = (ByteBuf) message;
        try {
            if (state == State.OPEN) {
                framer.read(input, frame -> pipeline.add(signIn.asRequest(frame)));
                signIn.checkFrameSize(framer.claimedBytes());
            }
        } catch (ProtocolException | OutOfMemoryError e) {
            // The only sizeable allocation here is one client's frame, so that client alone pays for it.
            report(e);
            framer.release();
            state = State.CLOSING;
        } finally {
            input.release();
        }
        advance();
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        takeTurn();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            requestTurn();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stopAnswering();
        framer.release();
        idleness.stop();
        if (throttle != null) {
            throttle.cancel();
        }
        account.close();
        requestTurn();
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

    /** However many answers arrive before the loop gets here, they share one turn and one flush. */
    private void requestTurn() {
        if (isTurnRequested.compareAndSet(false, true)) {
            loop.execute(() -> {
                isTurnRequested.set(false);
                takeTurn();
            });
        }
    }

    private void takeTurn() {
        advance();
        writer.flush();
        idleness.feed();
        if (state == State.CLOSING && pipeline.isEmpty()) {
            hangUp();
        }
    }

    private void advance() {
        do {
            for (Exchange done = pipeline.finishNext(); done != null; done = pipeline.finishNext()) {
                finish(done);
            }
        } while (startNext());
        // A full socket holds requests back, so it too ends up pausing reads. Until then they notice a client leaving.
        boolean mustPause = pipeline.isBackedUp() || (!pipeline.isEmpty() && memory.isScarce());
        channel.config().setAutoRead(state == State.OPEN && !mustPause);
        writes.set(pipeline.writingBytes());
        account.hold(keptBytes());
    }

    private long keptBytes() {
        return framer.heldBytes() + pipeline.heldBytes() - pipeline.writingBytes();
    }

    private void evict(String reason) {
        LOG.warn("Closing the connection from {}: {}", channel.remoteAddress(), reason);
        stopAnswering();
        framer.release();
        channel.close();
        advance();
    }

    private boolean startNext() {
        if (state != State.CLOSED && (throttle != null || !channel.isWritable())) {
            return false;
        }
        Exchange exchange = pipeline.startNext(frame -> Exchange.start(frame, apis, signIn, loop, this::encode));
        if (exchange == null) {
            return false;
        }
        holdBack(exchange.call());
        if (exchange.reply().isCompletedExceptionally()) {
            pipeline.dropWaiting(frame -> true);
            state = state == State.OPEN ? State.CLOSING : state;
        } else if (!exchange.reply().isDone()) {
            exchange.reply().whenComplete((reply, fault) -> requestTurn());
        }
        return true;
    }

    /** A client is told its throttle, but need not heed it. A write's is known when it starts, a read's when it ends. */
    private void holdBack(Call call) {
        int throttleMs = call.takeThrottleMs();
        if (throttleMs > 0 && state != State.CLOSED) {
            throttle = loop.schedule(throttleMs, () -> {
                throttle = null;
                takeTurn();
            });
        }
    }

    private void finish(Exchange exchange) {
        exchange.frame().release();
        exchange.call().onFinished();
        holdBack(exchange.call());
        try {
            deliver(exchange.reply().join().get());
        } catch (RuntimeException e) {
            // The door holds nothing that a fault could have left broken, so only this connection ends.
            if (state != State.CLOSED) {
                report(e instanceof CompletionException && e.getCause() != null ? e.getCause() : e);
                hangUp();
            }
        }
    }

    private EncodedReply encode(Reply reply, Call call) {
        return EncodedReply.of(reply, call, channel.alloc(), account, writer.isEncrypted());
    }

    private void deliver(EncodedReply reply) {
        if (reply.pieces().isEmpty() || state == State.CLOSED) {
            reply.drop();
        } else {
            writer.write(reply.pieces(), reply.release());
        }
        if (reply.hangsUp()) {
            hangUp();
        }
    }

    private void hangUp() {
        stopAnswering();
        writer.closeWhenSent();
    }

    private void stopAnswering() {
        state = State.CLOSED;
        pipeline.abandonAllButProduces();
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
