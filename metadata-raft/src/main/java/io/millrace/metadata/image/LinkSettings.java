package io.millrace.metadata.image;

/**
 * What an operator sets on a link.
 *
 * @param topicPattern must match a topic's whole name
 * @param throttle the bytes a second that each broker copies; 0 for no limit
 * @param mayTruncate whether a reversed link deletes the records that were written here and never reached its source
 */
public record LinkSettings(
        SourceAccess source, String topicPattern, long throttle, boolean isPaused, boolean mayTruncate) {}
