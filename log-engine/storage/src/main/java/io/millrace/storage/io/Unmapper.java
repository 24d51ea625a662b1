package io.millrace.storage.io;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Unmaps at once. Java 17 has no public way to, and waiting for the collector would exhaust the kernel's limit. */
public final class Unmapper {
    private static final Logger LOG = LoggerFactory.getLogger(Unmapper.class);
    private static final AtomicBoolean HAS_WARNED = new AtomicBoolean();
    private static final Consumer<MappedByteBuffer> CLEANER = findCleaner();

    private Unmapper() {}

    public static void unmap(MappedByteBuffer buffer) {
        CLEANER.accept(buffer);
    }

    private static Consumer<MappedByteBuffer> findCleaner() {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Object unsafe = instance.get(null);
            Method invokeCleaner = type.getMethod("invokeCleaner", ByteBuffer.class);
            return buffer -> {
                try {
                    invokeCleaner.invoke(unsafe, buffer);
                } catch (ReflectiveOperationException e) {
                    warnOnce(e);
                }
            };
        } catch (ReflectiveOperationException | RuntimeException e) {
            return buffer -> warnOnce(e);
        }
    }

    private static void warnOnce(Exception cause) {
        if (!HAS_WARNED.getAndSet(true)) {
            LOG.warn("This JVM does not let segments be unmapped; that is left to the garbage collector", cause);
        }
    }
}
