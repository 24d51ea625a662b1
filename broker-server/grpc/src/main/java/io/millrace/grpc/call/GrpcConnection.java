package io.millrace.grpc.call;

import io.millrace.core.limits.AddressPermit;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.security.ConnectionSession;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Exception;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's connection, and the account of all that its calls hold. It is closed whole when it holds too much, since
 * ending a call does not take back the replies that wait to be read.
 */
public final class GrpcConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(GrpcConnection.class);

    /** Counting what the streams have buffered takes a look at each of them. */
    private static final int RECOUNT_BYTES = 16 << 10;

    private static final int RECOUNT_MS = 100;

    /** A call that has ended keeps about so much until the socket takes its last frame. */
    private static final int BYTES_PER_UNSENT_FRAME = ClientMemory.HEAP_WEIGHT * 512;

    private final Channel channel;
    private final ConnectionSession session;
    private final ClientMemory.Account account;
    private final long maxRequestBytes;
    private long requestBytes;
    private long uncountedBytes;
    private final CoalescedTask laterRecount;

    public GrpcConnection(Channel channel, ConnectionSession session, ClientMemory memory, Loop loop) {
        this.laterRecount = new CoalescedTask(loop, this::recount);
        this.channel = channel;
        this.session = session;
        this.maxRequestBytes = memory.maxBytes() / 4;
        this.account = memory.open(channel.eventLoop(), this::evict);
        channel.pipeline().addFirst(this);
        channel.closeFuture().addListener(closed -> {
            account.hold(0);
            account.close();
        });
    }

    public @Nullable AddressPermit addressPermit() {
        return channel.attr(AddressPermit.KEY).get();
    }

    public ConnectionSession session() {
        return session;
    }

    ClientMemory.Account account() {
        return account;
    }

    /** Whether its open calls hold so much that new ones are refused, which is kinder than closing it. */
    boolean isFull() {
        return requestBytes > maxRequestBytes;
    }

    void addRequestBytes(long change) {
        requestBytes += change;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        uncountedBytes += message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
        context.fireChannelRead(message);
        if (uncountedBytes >= RECOUNT_BYTES) {
            recount();
            // What these requests are answered with has not been written yet.
            laterRecount.requestAfter(RECOUNT_MS);
        }
    }

    /** What no call is charged for: requests that a stream is not yet reading, and the ends of calls that were refused. */
    private void recount() {
        uncountedBytes = 0;
        Http2ConnectionHandler http2 = channel.pipeline().get(Http2ConnectionHandler.class);
        ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
        long bytes = http2 == null || unsent == null
                ? 0
                : unreadBytesOf(http2.connection()) + (long) BYTES_PER_UNSENT_FRAME * unsent.size();
        account.hold(bytes);
        if (bytes > 0) {
            laterRecount.requestAfter(RECOUNT_MS);
        }
    }

    private static long unreadBytesOf(Http2Connection connection) {
        var bytes = new AtomicLong();
        try {
            connection.forEachActiveStream(stream -> {
                bytes.addAndGet(connection.local().flowController().unconsumedBytes(stream));
                return true;
            });
        } catch (Http2Exception e) {
            throw new IllegalStateException("Only the visitor could have thrown", e);
        }
        return bytes.get();
    }

    private void evict(String reason) {
        LOG.warn("Closing the connection from {}: {}", channel.remoteAddress(), reason);
        // Past gRPC's handlers, which would wait for the open calls.
        ChannelHandlerContext first = channel.pipeline().firstContext();
        if (first != null) {
            first.close();
        }
    }
}
