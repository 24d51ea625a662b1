package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The many ways to say whose settings are meant. Each short flag stands for a type and a name or the default. */
final class EntityOptions {
    private final List<EntityType> types = new ArrayList<>();
    private final List<String> names = new ArrayList<>();
    private boolean wantsDefault;

    // Kafka takes two of each for a user's client, so they may be repeated.
    @Option(names = "--entity-type", paramLabel = "TYPE", description = "topics, brokers or groups.")
    private List<String> typeWords = new ArrayList<>();

    @Option(names = "--entity-name", paramLabel = "NAME", description = "Which one. Default with --describe: each.")
    private List<String> nameWords = new ArrayList<>();

    @Option(names = "--entity-default", description = "The defaults for all brokers.")
    private boolean[] defaultFlags = {};

    @Option(names = "--topic", paramLabel = "NAME", description = "Short for a type and a name.")
    void topic(String name) {
        named(EntityType.TOPICS, name);
    }

    @Option(names = "--broker", paramLabel = "ID", description = "Short for a type and a name.")
    void broker(String id) {
        named(EntityType.BROKERS, id);
    }

    @Option(names = "--group", paramLabel = "ID", description = "Short for a type and a name.")
    void group(String id) {
        named(EntityType.GROUPS, id);
    }

    @Option(names = "--broker-defaults", description = "Short for --entity-type brokers --entity-default.")
    void brokerDefaults(boolean given) {
        defaultOf(EntityType.BROKERS);
    }

    @Option(names = "--user", hidden = true)
    void user(String name) {
        named(EntityType.USERS, name);
    }

    @Option(names = "--user-defaults", hidden = true)
    void userDefaults(boolean given) {
        defaultOf(EntityType.USERS);
    }

    @Option(names = "--client", hidden = true)
    void client(String id) {
        named(EntityType.CLIENTS, id);
    }

    @Option(names = "--client-defaults", hidden = true)
    void clientDefaults(boolean given) {
        defaultOf(EntityType.CLIENTS);
    }

    @Option(names = "--ip", hidden = true)
    void ip(String address) {
        named(EntityType.IPS, address);
    }

    @Option(names = "--ip-defaults", hidden = true)
    void ipDefaults(boolean given) {
        defaultOf(EntityType.IPS);
    }

    @Option(names = "--client-metrics", hidden = true)
    void clientMetrics(String name) {
        named(EntityType.CLIENT_METRICS, name);
    }

    @Option(names = "--broker-logger", hidden = true)
    void brokerLogger(String id) {
        named(EntityType.BROKER_LOGGERS, id);
    }

    EntityType type() {
        require(
                types.isEmpty() || (typeWords.isEmpty() && nameWords.isEmpty() && defaultFlags.length == 0),
                "Use either the --entity-* flags or a short one such as --topic, not both");
        List<EntityType> given =
                types.isEmpty() ? typeWords.stream().map(EntityType::parse).toList() : types;
        require(!given.isEmpty(), "Say whose settings, as in --topic NAME or --entity-type topics");
        require(
                given.size() == 1 || given.stream().allMatch(type -> type.whyAbsent() != null),
                "Name only one type of entity");
        return given.get(0);
    }

    /** Empty if only a type is given. */
    Optional<Entity> entity() {
        EntityType type = type();
        List<String> given = names.isEmpty() ? nameWords : names;
        boolean isDefault = wantsDefault || defaultFlags.length > 0;
        require(given.size() + (isDefault ? 1 : 0) <= 1, "Name only one " + type.singular());
        require(
                !isDefault || type == EntityType.BROKERS,
                "The defaults for " + type.plural() + " are settings of the brokers: use --broker-defaults");
        return isDefault
                ? Optional.of(Entity.brokerDefaults())
                : given.stream().findAny().map(name -> Entity.of(type, name));
    }

    private void named(EntityType type, String name) {
        types.add(type);
        names.add(name);
    }

    private void defaultOf(EntityType type) {
        types.add(type);
        wantsDefault = true;
    }
}
