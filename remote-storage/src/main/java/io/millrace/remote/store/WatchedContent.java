package io.millrace.remote.store;

import io.millrace.remote.store.ObjectStore.Chunks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Remembers why an object's content could not be read, since that failure is the caller's and not the store's. */
final class WatchedContent implements ObjectStore.Content {
    private final ObjectStore.Content content;
    private volatile @Nullable IOException failure;

    WatchedContent(ObjectStore.Content content) {
        this.content = content;
    }

    @Override
    public Chunks open() {
        Chunks chunks = content.open();
        return new Chunks() {
            @Override
            public @Nullable ByteBuffer next() throws IOException {
                try {
                    return chunks.next();
                } catch (IOException e) {
                    failure = e;
                    throw e;
                }
            }

            @Override
            public void close() {
                chunks.close();
            }
        };
    }

    IOException failureOr(IOException storeFailure) {
        return Objects.requireNonNullElse(failure, storeFailure);
    }
}
