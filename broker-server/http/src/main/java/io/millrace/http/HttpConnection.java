package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE;
import static io.netty.handler.codec.http.HttpResponseStatus.REQUEST_URI_TOO_LONG;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.security.CallAuthentication;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.security.SaslMechanism;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.handler.timeout.IdleStateEvent;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one connection's requests in order. Each starts once the response before it has been sent. */
final class HttpConnection extends SimpleChannelInboundHandler<FullHttpRequest> {
    /** A client that pipelines more requests than this without reading is disconnected. */
    static final int MAX_UNANSWERED_REQUESTS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(HttpConnection.class);

    /** A request that has not been answered yet. */
    private static final class Exchange {
        final long receivedNs = System.nanoTime();
        final Function<Exchange, CompletableFuture<FullHttpResponse>> handler;

        /** It gains its principal when the request has authenticated. */
        RequestSource source;

        Exchange(RequestSource source, Function<Exchange, CompletableFuture<FullHttpResponse>> handler) {
            this.source = source;
            this.handler = handler;
        }

        Outcome<Permissions> identifiedAs(Outcome<CallAuthentication> authentication) {
            Outcome<Permissions> caller = authentication.map(CallAuthentication::permissions);
            source = caller.map(Permissions::source).orElse(source);
            return caller;
        }
    }

    private final HttpRoutes routes;
    private final RequestLog requestLog;
    private final ConnectionSession session;
    private final Deque<Exchange> unanswered = new ArrayDeque<>();

    private final ClientMemory.Account unsent;

    HttpConnection(HttpRoutes routes, ConnectionSession session, ClientMemory.Account unsent, RequestLog requestLog) {
        this.requestLog = requestLog;
        this.unsent = unsent;
        this.session = session;
        this.routes = routes;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        if (unanswered.size() == MAX_UNANSWERED_REQUESTS) {
            context.close();
            return;
        }

        Throwable fault = request.decoderResult().cause();
        String authorization = request.headers().get(HttpHeaderNames.AUTHORIZATION);
        var uri = new QueryStringDecoder(request.uri());
        String api = routes.routeOf(uri.rawPath());
        HttpMethod method = request.method();
        List<String> hosts = request.headers().getAll(HttpHeaderNames.HOST);
        String listener = session.authenticator().listener().name();
        session.onRequest(api, "");
        unanswered.add(new Exchange(
                session.source(),
                exchange -> fault != null
                        ? completedFuture(malformed(fault))
                        : routes.answer(new RouteRequest(
                                method,
                                uri,
                                hosts,
                                listener,
                                () -> session.identify(authorization, api, "", context.executor())
                                        .thenApply(exchange::identifiedAs)))));
        if (unanswered.size() == 1) {
            answerNext(context);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent) {
            context.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        unsent.close();
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("Closing the HTTP connection from {}", context.channel().remoteAddress(), cause);
        context.close();
    }

    private void answerNext(ChannelHandlerContext context) {
        Exchange exchange = unanswered.getFirst();
        var timer = new RequestTimer();
        timer.markReceived(exchange.receivedNs);
        exchange.handler
                .apply(exchange)
                .thenAcceptAsync(
                        response -> {
                            if (response.status().equals(HttpResponseStatus.UNAUTHORIZED)) {
                                offerBearer(response);
                                int delayMs = session.authenticator().listener().get(SecuritySettings.FAILURE_DELAY_MS);
                                context.executor()
                                        .schedule(() -> send(context, response, timer), delayMs, MILLISECONDS);
                            } else {
                                send(context, response, timer);
                            }
                        },
                        context.executor());
    }

    /** On a listener without passwords, a browser should not ask for one. */
    private void offerBearer(FullHttpResponse unauthorized) {
        List<SaslMechanism> mechanisms = session.authenticator().mechanisms();
        if (mechanisms.contains(SaslMechanism.OAUTHBEARER)) {
            if (mechanisms.stream().noneMatch(each -> each == SaslMechanism.PLAIN || each.isScram())) {
                unauthorized.headers().remove(HttpHeaderNames.WWW_AUTHENTICATE);
            }
            unauthorized.headers().add(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer realm=\"Millrace\"");
        }
    }

    private void send(ChannelHandlerContext context, FullHttpResponse response, RequestTimer timer) {
        timer.markAnswered();
        String status = response.status().codeAsText().toString();
        unsent.hold(response.content().readableBytes());
        context.writeAndFlush(response).addListener(sent -> {
            unsent.hold(0);
            requestLog.onFinished(unanswered.removeFirst().source, timer, status);
            if (!sent.isSuccess()) {
                context.close();
            } else if (!unanswered.isEmpty()) {
                answerNext(context);
            }
        });
    }

    private static FullHttpResponse malformed(Throwable fault) {
        HttpResponseStatus status = BAD_REQUEST;
        if (fault instanceof TooLongHttpLineException) {
            status = REQUEST_URI_TOO_LONG;
        } else if (fault instanceof TooLongHttpHeaderException) {
            status = REQUEST_HEADER_FIELDS_TOO_LARGE;
        }
        FullHttpResponse response = HttpResponses.text(status, status.reasonPhrase());
        HttpUtil.setKeepAlive(response, false);
        return response;
    }
}
