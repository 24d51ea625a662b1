package io.millrace.core.settings;

/** A setting that cannot be used. The message is one line that names the key. */
public final class InvalidSettingException extends RuntimeException {
    InvalidSettingException(String message) {
        super(message);
    }

    static InvalidSettingException of(Setting<?> setting, String problem) {
        return new InvalidSettingException(setting.key() + " " + problem);
    }
}
