package io.millrace.cli.server;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Handles SIGTERM and SIGINT, so that a clean shutdown exits with 0 where the JVM would exit with 143. */
public final class StopSignal {
    private static final CompletableFuture<Void> RECEIVED = new CompletableFuture<>();

    private StopSignal() {}

    /**
     * A shutdown hook could set the exit code only by halting, which skips the JVM's own tidying. sun.misc.Signal is
     * exported for this use, but naming it draws a compiler warning that cannot be suppressed.
     */
    public static void listen() {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object handler = Proxy.newProxyInstance(
                    StopSignal.class.getClassLoader(),
                    new Class<?>[] {handlerType},
                    (proxy, method, arguments) -> RECEIVED.complete(null));
            for (String name : List.of("TERM", "INT")) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM does not let a program handle signals", e);
        }
    }

    static CompletableFuture<Void> received() {
        return RECEIVED;
    }
}
