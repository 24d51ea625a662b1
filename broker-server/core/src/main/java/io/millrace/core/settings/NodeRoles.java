package io.millrace.core.settings;

import static io.millrace.core.settings.BrokerSettings.BROKER_ID;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_BOOTSTRAP_SERVERS;
import static io.millrace.core.settings.BrokerSettings.CONTROLLER_QUORUM_VOTERS;
import static io.millrace.core.settings.BrokerSettings.NODE_ID;
import static io.millrace.core.settings.BrokerSettings.PROCESS_ROLES;

import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.settings.types.InvalidSettingException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A node's id and roles, checked against the quorum. */
record NodeRoles(int nodeId, boolean isBroker, boolean isController) {
    static NodeRoles of(SettingValues values) {
        List<String> roles = values.get(PROCESS_ROLES);
        if (roles.isEmpty()) {
            throw InvalidSettingException.of(PROCESS_ROLES, "is required: broker, controller or broker,controller");
        }
        var identity = new NodeRoles(idOf(values), roles.contains("broker"), roles.contains("controller"));
        identity.checkQuorum(values);
        return identity;
    }

    private static int idOf(SettingValues values) {
        Optional<Integer> alias = values.get(BROKER_ID).filter(id -> id >= 0);
        int id = values.get(NODE_ID)
                .or(() -> alias)
                .orElseThrow(() -> InvalidSettingException.of(NODE_ID, "is required"));
        if (alias.orElse(id) != id) {
            throw InvalidSettingException.of(BROKER_ID, "must equal " + NODE_ID + " (" + id + "), or be left out");
        }
        return id;
    }

    private void checkQuorum(SettingValues values) {
        Map<Integer, Endpoint> voters = values.get(CONTROLLER_QUORUM_VOTERS);
        if (voters.isEmpty()) {
            if (values.get(CONTROLLER_QUORUM_BOOTSTRAP_SERVERS).isEmpty()) {
                throw votersMust("be set, or else " + CONTROLLER_QUORUM_BOOTSTRAP_SERVERS);
            }
        } else if (Set.copyOf(voters.values()).size() < voters.size()) {
            throw votersMust("give each voter an address of its own");
        } else if (isController && !voters.containsKey(nodeId)) {
            throw votersMust("include " + NODE_ID + " " + nodeId + ", since " + PROCESS_ROLES + " has controller");
        } else if (!isController && voters.containsKey(nodeId)) {
            throw votersMust(
                    "not include " + NODE_ID + " " + nodeId + ", since " + PROCESS_ROLES + " lacks controller");
        }
    }

    private static InvalidSettingException votersMust(String what) {
        return InvalidSettingException.of(CONTROLLER_QUORUM_VOTERS, "must " + what);
    }
}
