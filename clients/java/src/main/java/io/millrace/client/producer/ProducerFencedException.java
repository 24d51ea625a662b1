package io.millrace.client.producer;

import io.millrace.client.MillraceException;

/** Another producer has initialized this producer's transactional id. This producer can only be closed. */
public final class ProducerFencedException extends MillraceException {
    static final String NAME = "PRODUCER_FENCED";

    ProducerFencedException(String transactionalId) {
        super(NAME, "Another producer has taken the transactional id '" + transactionalId + "'");
    }
}
