package io.millrace.http;

import io.millrace.core.security.ConnectionSession;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameListenerDecorator;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.handler.codec.http2.HttpConversionUtil;
import io.netty.util.AsciiString;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;

/**
 * Serves the HTTP routes on a connection that gRPC's HTTP/2 handler owns. A TLS client that offers both h2 and http/1.1
 * is given h2, since it may want gRPC; but it may as well be a browser. So each stream goes by its content type.
 *
 * <p>This listener takes the streams that are not gRPC's before gRPC sees them, and passes their requests to an {@link
 * HttpConnection} further down the pipeline, which answers them in order.
 */
final class Http2Requests extends Http2FrameListenerDecorator {
    private static final AsciiString GRPC_CONTENT_TYPE = AsciiString.cached("application/grpc");

    private record Unanswered(int streamId, boolean isHead) {}

    private final Http2ConnectionHandler http2;
    private final ConnectionSession session;
    private final Supplier<HttpConnection> newConnection;
    private final Http2Connection.PropertyKey isTaken;
    private final Deque<Unanswered> unanswered = new ArrayDeque<>(0);
    private boolean isAttached;
    private boolean wasLastGrpc = true;

    Http2Requests(Http2ConnectionHandler http2, ConnectionSession session, Supplier<HttpConnection> newConnection) {
        super(http2.decoder().frameListener());
        this.http2 = http2;
        this.session = session;
        this.newConnection = newConnection;
        this.isTaken = http2.connection().newKey();
    }

    /** Netty's decoder calls only this form of the method. */
    @Override
    public void onHeadersRead(
            ChannelHandlerContext context,
            int streamId,
            Http2Headers headers,
            int dependency,
            short weight,
            boolean exclusive,
            int padding,
            boolean endsStream)
            throws Http2Exception {
        if (isTaken(streamId)) {
            return; // No route reads trailers.
        }
        boolean isGrpc = isForGrpc(headers);
        if (isGrpc != wasLastGrpc) {
            wasLastGrpc = isGrpc;
            session.setProtocol(isGrpc ? "grpc" : "http");
        }
        if (isGrpc) {
            super.onHeadersRead(context, streamId, headers, dependency, weight, exclusive, padding, endsStream);
        } else {
            take(context, streamId, requestOf(streamId, headers));
        }
    }

    /** No route reads a body. */
    @Override
    public int onDataRead(ChannelHandlerContext context, int streamId, ByteBuf data, int padding, boolean endsStream)
            throws Http2Exception {
        return isAttached && isTaken(streamId)
                ? data.readableBytes() + padding
                : super.onDataRead(context, streamId, data, padding, endsStream);
    }

    private boolean isTaken(int streamId) {
        Http2Stream stream = http2.connection().stream(streamId);
        return stream != null && stream.getProperty(isTaken) != null;
    }

    /** gRPC also refuses what is no request at all. */
    private static boolean isForGrpc(Http2Headers headers) {
        CharSequence type = headers.get(HttpHeaderNames.CONTENT_TYPE);
        return headers.method() == null
                || headers.path() == null
                || (type != null
                        && AsciiString.regionMatchesAscii(
                                type, true, 0, GRPC_CONTENT_TYPE, 0, GRPC_CONTENT_TYPE.length()));
    }

    /** Copies the headers that the routes read. gRPC's headers cannot be iterated. */
    private static FullHttpRequest requestOf(int streamId, Http2Headers headers) throws Http2Exception {
        try {
            var request = new DefaultFullHttpRequest(
                    HttpVersion.HTTP_1_1,
                    HttpMethod.valueOf(headers.method().toString()),
                    headers.path().toString(),
                    Unpooled.EMPTY_BUFFER);
            request.headers()
                    .add(
                            HttpHeaderNames.HOST,
                            headers.authority() == null
                                    ? headers.getAll(HttpHeaderNames.HOST)
                                    : List.of(headers.authority()))
                    .add(HttpHeaderNames.AUTHORIZATION, headers.getAll(HttpHeaderNames.AUTHORIZATION));
            return request;
        } catch (IllegalArgumentException malformed) {
            throw Http2Exception.streamError(streamId, Http2Error.PROTOCOL_ERROR, "The request is malformed");
        }
    }

    private void take(ChannelHandlerContext context, int streamId, FullHttpRequest request) {
        http2.connection().stream(streamId).setProperty(isTaken, true);
        if (unanswered.size() == HttpConnection.MAX_UNANSWERED_REQUESTS) {
            http2.resetStream(context, streamId, Http2Error.REFUSED_STREAM.code(), context.newPromise());
            return;
        }
        if (!isAttached) {
            // Only now, so that gRPC's own connections do not pass every write through these handlers.
            isAttached = true;
            context.pipeline().addLast(new Responses(context), newConnection.get());
        }
        unanswered.add(new Unanswered(streamId, request.method().equals(HttpMethod.HEAD)));
        context.fireChannelRead(request);
    }

    /** Writes each of {@link HttpConnection}'s responses on the stream of the oldest request. */
    private final class Responses extends ChannelOutboundHandlerAdapter {
        private final ChannelHandlerContext http2Context;

        Responses(ChannelHandlerContext http2Context) {
            this.http2Context = http2Context;
        }

        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            if (!(message instanceof FullHttpResponse response)) {
                context.write(message, promise);
                return;
            }
            Unanswered request = unanswered.element();
            // A stream that the client has reset is no reason to close the connection.
            ChannelPromise written = http2Context.newPromise().addListener(done -> {
                unanswered.remove();
                promise.trySuccess();
            });
            if (http2.connection().stream(request.streamId()) == null) {
                response.release();
                written.setSuccess();
                return;
            }
            Http2Headers headers = HttpConversionUtil.toHttp2Headers(response, true);
            http2.encoder()
                    .writeHeaders(http2Context, request.streamId(), headers, 0, false, http2Context.newPromise());
            ByteBuf body = request.isHead() ? response.content().slice(0, 0) : response.content();
            http2.encoder().writeData(http2Context, request.streamId(), body, 0, true, written);
        }
    }
}
