package io.millrace.core.settings;

import static io.millrace.core.settings.BrokerSettings.ADVERTISED_LISTENERS;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_LISTENER_NAMES;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_BOOTSTRAP_SERVERS;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_VOTERS;
import static io.millrace.core.settings.BrokerSettings.HTTP_LISTENER_NAME;
import static io.millrace.core.settings.BrokerSettings.INTER_BROKER_LISTENER_NAME;
import static io.millrace.core.settings.BrokerSettings.LISTENERS;
import static io.millrace.core.settings.BrokerSettings.LISTENER_SECURITY_PROTOCOL_MAP;
import static io.millrace.core.settings.BrokerSettings.PROCESS_ROLES;
import static io.millrace.core.settings.BrokerSettings.SECURITY_INTER_BROKER_PROTOCOL;
import static java.util.Objects.requireNonNull;

import io.millrace.core.settings.files.LocalHostName;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.security.SecurityProtocol;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a node's listeners from the six settings that describe them, and checks that those agree. */
final class ListenerResolver {

    private final SettingValues values;
    private final NodeRoles identity;
    private final Consumer<String> warnings;
    private final Map<String, Endpoint> bound;
    private final List<String> controllerNames;
    private final List<String> brokerNames;
    private final Optional<String> httpName;

    ListenerResolver(SettingValues values, NodeRoles identity, Consumer<String> warnings) {
        this.values = values;
        this.identity = identity;
        this.warnings = warnings;
        bound = values.get(LISTENERS);
        controllerNames = values.get(CONTROLLER_LISTENER_NAMES);
        httpName = values.get(HTTP_LISTENER_NAME);
        brokerNames = bound.keySet().stream()
                .filter(name -> !controllerNames.contains(name) && !isHttp(name))
                .toList();
    }

    void check() {
        if (controllerNames.isEmpty()) {
            throw InvalidSettingException.of(CONTROLLER_LISTENER_NAMES, "is required; CONTROLLER is the usual name");
        }
        if (httpName.isPresent() && (!bound.containsKey(httpName.get()) || controllerNames.contains(httpName.get()))) {
            throw InvalidSettingException.of(
                    HTTP_LISTENER_NAME, "must be in " + LISTENERS + ", and not in " + CONTROLLER_LISTENER_NAMES);
        }
        Stream.concat(bound.keySet().stream(), controllerNames.stream()).forEach(this::protocolOf);
        controllerNames.stream()
                .skip(1)
                .filter(bound::containsKey)
                .forEach(name -> warnings.accept(
                        "Listener " + name + " is not opened: only the first of " + CONTROLLER_LISTENER_NAMES + " is"));
        checkRoles();
        checkPorts();
        values.get(ADVERTISED_LISTENERS).forEach(this::checkAdvertised);
    }

    List<ListenerConfig> forBroker() {
        return brokerNames.stream().map(name -> listener(name, null)).toList();
    }

    @Nullable
    ListenerConfig forController() {
        Endpoint asVoter = values.get(CONTROLLER_QUORUM_VOTERS).get(identity.nodeId());
        return identity.isController() ? listener(controllerNames.get(0), asVoter) : null;
    }

    @Nullable
    ListenerConfig forHttp() {
        return httpName.map(name -> listener(name, null)).orElse(null);
    }

    String interBrokerName() {
        String protocol = values.get(SECURITY_INTER_BROKER_PROTOCOL);
        String name =
                values.get(INTER_BROKER_LISTENER_NAME).orElse(brokerNames.size() == 1 ? brokerNames.get(0) : protocol);
        if (identity.isBroker() && !brokerNames.contains(name)) {
            throw InvalidSettingException.of(
                    INTER_BROKER_LISTENER_NAME, "must be one of the broker's listeners " + brokerNames);
        }
        if (identity.isBroker()
                && values.isGiven(SECURITY_INTER_BROKER_PROTOCOL)
                && !protocolOf(name).name().equals(protocol)) {
            throw InvalidSettingException.of(
                    SECURITY_INTER_BROKER_PROTOCOL,
                    "is " + protocol + ", but the brokers' listener " + name + " is " + protocolOf(name));
        }
        return name;
    }

    /** Includes the first controller listener, which a node connects to even if it does not open it. */
    Map<String, SecurityProtocol> protocols() {
        return Stream.of(brokerNames.stream(), httpName.stream(), Stream.of(controllerNames.get(0)))
                .flatMap(names -> names)
                .collect(Collectors.toUnmodifiableMap(name -> name, this::protocolOf));
    }

    /**
     * A controller or HTTP listener defaults to PLAINTEXT only if no protocol map is given and no broker listener is
     * secured.
     */
    private SecurityProtocol protocolOf(String name) {
        String protocol = values.get(LISTENER_SECURITY_PROTOCOL_MAP).get(name);
        if (protocol != null) {
            return SecurityProtocol.valueOf(protocol);
        }
        if (values.isGiven(LISTENER_SECURITY_PROTOCOL_MAP)
                || !(controllerNames.contains(name) || isHttp(name))
                || brokerNames.stream().anyMatch(each -> protocolOf(each) != SecurityProtocol.PLAINTEXT)) {
            throw InvalidSettingException.of(
                    LISTENER_SECURITY_PROTOCOL_MAP,
                    "has no protocol for " + name + "; add " + name + ":PLAINTEXT, or the one that protects it");
        }
        return SecurityProtocol.PLAINTEXT;
    }

    private boolean isHttp(String name) {
        return httpName.filter(name::equals).isPresent();
    }

    private void checkRoles() {
        if (identity.isBroker() && brokerNames.isEmpty()) {
            throw listenersMust("have one for clients, since " + PROCESS_ROLES + " has broker");
        }
        if (!identity.isBroker() && !brokerNames.isEmpty()) {
            throw listenersMust("not have " + brokerNames.get(0) + ", since " + PROCESS_ROLES
                    + " lacks broker; for health and metrics, name it in " + HTTP_LISTENER_NAME);
        }
        if (identity.isController() && !bound.containsKey(controllerNames.get(0))) {
            throw listenersMust("have " + controllerNames.get(0) + ", the first of " + CONTROLLER_LISTENER_NAMES);
        }
        if (!identity.isController() && controllerNames.stream().anyMatch(bound::containsKey)) {
            throw listenersMust(
                    "have none of " + CONTROLLER_LISTENER_NAMES + ", since " + PROCESS_ROLES + " lacks controller");
        }
    }

    /** As in Kafka, an IPv4 and an IPv6 listener may share a port. */
    private void checkPorts() {
        record Claim(int port, boolean ipv6) {}
        var claims = new HashSet<Claim>();
        for (Endpoint endpoint : bound.values()) {
            if (endpoint.port() != 0 && !claims.add(new Claim(endpoint.port(), endpoint.isIpv6()))) {
                throw listenersMust("not use port " + endpoint.port() + " twice");
            }
        }
    }

    private void checkAdvertised(String name, Endpoint endpoint) {
        if (!bound.containsKey(name) && !controllerNames.contains(name)) {
            throw InvalidSettingException.of(ADVERTISED_LISTENERS, "has " + name + ", which is not in " + LISTENERS);
        }
        if (endpoint.isWildcard() && !endpoint.host().isEmpty()) {
            throw InvalidSettingException.of(
                    ADVERTISED_LISTENERS,
                    "has " + endpoint + ", which nobody can connect to; give this machine's name or address");
        }
    }

    private ListenerConfig listener(String name, @Nullable Endpoint knownAs) {
        Endpoint bind = requireNonNull(bound.get(name));
        Endpoint advertised = values.get(ADVERTISED_LISTENERS).getOrDefault(name, bind);
        if (advertised.isWildcard()) {
            String host = knownAs == null || knownAs.isWildcard() ? machineName(name) : knownAs.host();
            advertised = new Endpoint(host, advertised.port());
        }
        return new ListenerConfig(name, bind, advertised);
    }

    private String machineName(String listenerName) {
        try {
            return InetAddress.getLocalHost().getCanonicalHostName();
        } catch (UnknownHostException e) {
            // Nodes on other machines would resolve localhost to themselves.
            String host = hasRemoteController() ? LocalHostName.read() : "localhost";
            warnings.accept("This machine's name does not resolve, and " + listenerName + " advertises " + host
                    + "; set " + ADVERTISED_LISTENERS);
            return host;
        }
    }

    private boolean hasRemoteController() {
        return Stream.concat(
                        values.get(CONTROLLER_QUORUM_VOTERS).values().stream(),
                        values.get(CONTROLLER_QUORUM_BOOTSTRAP_SERVERS).stream())
                .anyMatch(controller -> !controller.isLocal());
    }

    private static InvalidSettingException listenersMust(String what) {
        return InvalidSettingException.of(LISTENERS, "must " + what);
    }
}
