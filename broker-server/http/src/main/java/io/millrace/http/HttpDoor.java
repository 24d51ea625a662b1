package io.millrace.http;

import io.millrace.core.BrokerCore;
import io.millrace.core.security.Session;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.timeout.IdleStateHandler;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Serves HTTP on connections that the node hands over. It needs no closing. */
public final class HttpDoor {
    private static final int MAX_REQUEST_LINE_BYTES = 4 << 10;
    private static final int MAX_HEADER_BYTES = 16 << 10;
    private static final int MAX_BODY_BYTES = 8 << 10;

    /** Counted from the last reply, so a request that never ends is cut off too. Longer than a scrape interval. */
    private static final int MAX_IDLE_SECONDS = 90;

    private final Routes routes;

    /** @param core null on a node that is only a controller */
    public HttpDoor(BooleanSupplier isReady, @Nullable BrokerCore core) {
        this.routes = new Routes(isReady, core);
    }

    /** Every path that is served. */
    public Set<String> paths() {
        return routes.paths();
    }

    public void attach(ChannelPipeline pipeline, Session session) {
        var limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_REQUEST_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES);
        pipeline.addLast(
                new IdleStateHandler(0, MAX_IDLE_SECONDS, 0),
                new HttpServerCodec(limits),
                new HttpServerKeepAliveHandler(),
                new HttpObjectAggregator(MAX_BODY_BYTES, true),
                new HttpConnection(routes, session));
    }
}
