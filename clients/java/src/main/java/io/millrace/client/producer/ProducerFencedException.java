package io.millrace.client.producer;

import io.millrace.client.MillraceException;

/** Another producer has taken this one's transactional id. All that is left to do is to close it. */
public final class ProducerFencedException extends MillraceException {
    static final String NAME = "PRODUCER_FENCED";

    ProducerFencedException(String transactionalId) {
        super(NAME, "Another producer has taken the transactional id '" + transactionalId + "'");
    }
}
