package io.millrace.remote.store;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The object store failed, or holds something other than it should. No local disk is at fault. */
public final class StoreException extends IOException {
    private final boolean isMissing;

    public StoreException(String message) {
        this(message, null, false);
    }

    public StoreException(String message, Throwable cause) {
        this(message, cause, false);
    }

    private StoreException(String message, @Nullable Throwable cause, boolean isMissing) {
        super(message, cause);
        this.isMissing = isMissing;
    }

    public static StoreException missing(String object) {
        return new StoreException("The object " + object + " is missing", null, true);
    }

    public static StoreException damaged(String object, String problem) {
        return new StoreException("The object " + object + " is damaged: " + problem);
    }

    public boolean isMissing() {
        return isMissing;
    }
}
