package io.millrace.remote.store;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Remembers why an object's content could not be read, since that failure is the caller's and not the store's. */
final class WatchedContent implements ObjectStore.Content {
    private final ObjectStore.Content content;
    private volatile @Nullable IOException failure;

    WatchedContent(ObjectStore.Content content) {
        this.content = content;
    }

    /** Never throws: the content is opened by the first read. */
    @Override
    public InputStream open() {
        return new InputStream() {
            private @Nullable InputStream opened;

            @Override
            public int read() throws IOException {
                var one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] target, int start, int length) throws IOException {
                try {
                    if (opened == null) {
                        opened = content.open();
                    }
                    return opened.read(target, start, length);
                } catch (IOException e) {
                    failure = e;
                    throw e;
                }
            }

            @Override
            public void close() throws IOException {
                if (opened != null) {
                    opened.close();
                }
            }
        };
    }

    IOException failureOr(IOException storeFailure) {
        return Objects.requireNonNullElse(failure, storeFailure);
    }
}
