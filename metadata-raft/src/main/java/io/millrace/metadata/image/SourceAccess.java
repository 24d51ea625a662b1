package io.millrace.metadata.image;

import io.millrace.common.Address;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How a link reaches its source.
 *
 * @param config Kafka's client properties for TLS and SASL, which hold secrets
 */
public record SourceAccess(List<Address> bootstrapServers, Map<String, String> config) {
    /** Leaves the config out. */
    @Override
    public String toString() {
        return bootstrapServers.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
