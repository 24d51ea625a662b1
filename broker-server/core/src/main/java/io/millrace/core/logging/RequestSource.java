package io.millrace.core.logging;

/**
 * Who sent a request, from where, and through which protocol. A part that is not known is empty.
 *
 * @param api the Kafka API, gRPC method or HTTP path
 */
public record RequestSource(
        String principal, String host, String listener, String protocol, String clientId, String api) {
    /** For what the node does on its own behalf. */
    public static final RequestSource INTERNAL = new RequestSource("", "", "", "internal", "", "");

    /** Adds the fields to the line, and returns the line. */
    public LogFields addTo(LogFields line) {
        return line.add("principal", principal)
                .add("host", host)
                .add("listener", listener)
                .add("protocol", protocol)
                .add("client_id", clientId)
                .add("api", api);
    }

    /** The key for rate limits. It leaves out the client id, which a client can change at will. */
    public String caller() {
        return principal.isEmpty() ? host : principal + " at " + host;
    }
}
