package io.millrace.core.settings.types;

import io.millrace.common.ErrorCode;
import org.jspecify.annotations.Nullable;

/** A setting that cannot be used. The message is one line that names the key. */
public final class InvalidSettingException extends RuntimeException {
    private final @Nullable ErrorCode error;

    public InvalidSettingException(String message) {
        this(null, message);
    }

    public InvalidSettingException(@Nullable ErrorCode error, String message) {
        super(message);
        this.error = error;
    }

    public static InvalidSettingException of(Setting<?> setting, String problem) {
        return new InvalidSettingException(setting.key() + " " + problem);
    }

    /** Null if the error code depends on the kind of resource. */
    public @Nullable ErrorCode error() {
        return error;
    }
}
