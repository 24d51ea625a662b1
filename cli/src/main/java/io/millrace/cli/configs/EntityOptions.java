package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that select config entities. Each short flag stands for a type, and a name or the default. */
final class EntityOptions {
    private final List<EntityType> types = new ArrayList<>();
    private final List<UserClientEntity.Choice> choices = new ArrayList<>();

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    // These may be repeated, since a user's client id takes two types and two names.
    @Option(
            names = "--entity-type",
            paramLabel = "TYPE",
            description = "topics, brokers, groups, users, clients, ips or broker-loggers.")
    private List<String> typeWords = new ArrayList<>();

    @Option(names = "--entity-name", paramLabel = "NAME", description = "Which one. Default with --describe: each.")
    private List<String> nameWords = new ArrayList<>();

    @Option(names = "--entity-default", description = "The defaults for all brokers, users, clients or ips.")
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

    @Option(names = "--user", paramLabel = "NAME", description = "Short for a type and a name.")
    void user(String name) {
        named(EntityType.USERS, name);
    }

    @Option(names = "--user-defaults", description = "Short for --entity-type users --entity-default.")
    void userDefaults(boolean given) {
        defaultOf(EntityType.USERS);
    }

    @Option(names = "--client", paramLabel = "ID", description = "Short for a type and a name.")
    void client(String id) {
        named(EntityType.CLIENTS, id);
    }

    @Option(names = "--client-defaults", description = "Short for --entity-type clients --entity-default.")
    void clientDefaults(boolean given) {
        defaultOf(EntityType.CLIENTS);
    }

    @Option(names = "--ip", paramLabel = "ADDRESS", description = "Short for a type and a name.")
    void ip(String address) {
        named(EntityType.IPS, address);
    }

    @Option(names = "--ip-defaults", description = "Short for --entity-type ips --entity-default.")
    void ipDefaults(boolean given) {
        defaultOf(EntityType.IPS);
    }

    @Option(names = "--client-metrics", hidden = true)
    void clientMetrics(String name) {
        named(EntityType.CLIENT_METRICS, name);
    }

    @Option(names = "--broker-logger", paramLabel = "ID", description = "Short for a type and a name.")
    void brokerLogger(String id) {
        named(EntityType.BROKER_LOGGERS, id);
    }

    EntityType type() {
        require(
                types.isEmpty() || (typeWords.isEmpty() && nameWords.isEmpty() && defaultFlags.length == 0),
                "Use either the --entity-* flags or a short one such as --topic, not both");
        List<EntityType> given = givenTypes();
        require(!given.isEmpty(), "Say whose settings, as in --topic NAME or --entity-type topics");
        require(
                given.size() == 1
                        || (given.size() == 2 && given.containsAll(List.of(EntityType.USERS, EntityType.CLIENTS))),
                "Name only one type of entity, or users and clients");
        return given.get(0);
    }

    /** Empty if only a type is given. */
    Optional<ConfigEntity> entity() {
        EntityType type = type();
        List<UserClientEntity.Choice> given = givenChoices();
        boolean isDefault = given.stream().anyMatch(UserClientEntity.Choice::isDefault);
        require(given.size() <= 1, "Name only one " + type.singular());
        require(
                !isDefault || type != EntityType.BROKER_LOGGERS,
                "broker-loggers have no defaults: name a broker with --entity-name");
        require(
                !isDefault || type == EntityType.BROKERS,
                "The defaults for " + type.plural() + " are settings of the brokers: use --broker-defaults");
        return isDefault
                ? Optional.of(ConfigEntity.brokerDefaults())
                : given.stream().findAny().map(UserClientEntity.Choice::name).map(name -> ConfigEntity.of(type, name));
    }

    /** As in Kafka, the first name or default goes with the first type. */
    UserClientEntity subject() {
        List<EntityType> given = givenTypes();
        List<UserClientEntity.Choice> chosen = givenChoices();
        require(chosen.size() <= given.size(), "Give one --entity-name or --entity-default for each --entity-type");
        var parts = new EnumMap<EntityType, UserClientEntity.Choice>(EntityType.class);
        for (int i = 0; i < given.size(); i++) {
            parts.put(given.get(i), i < chosen.size() ? chosen.get(i) : new UserClientEntity.Choice(null, false));
        }
        return new UserClientEntity(
                parts.get(EntityType.USERS), parts.get(EntityType.CLIENTS), parts.get(EntityType.IPS));
    }

    private List<EntityType> givenTypes() {
        return types.isEmpty() ? typeWords.stream().map(EntityType::parse).toList() : types;
    }

    private List<UserClientEntity.Choice> givenChoices() {
        var given = new ArrayList<>(choices);
        Iterator<String> names = nameWords.iterator();
        for (OptionSpec option :
                requireNonNull(command).commandLine().getParseResult().matchedOptions()) {
            if (option.longestName().equals("--entity-name")) {
                given.add(new UserClientEntity.Choice(names.next(), false));
            } else if (option.longestName().equals("--entity-default")) {
                given.add(new UserClientEntity.Choice(null, true));
            }
        }
        return given;
    }

    private void named(EntityType type, String name) {
        types.add(type);
        choices.add(new UserClientEntity.Choice(name, false));
    }

    private void defaultOf(EntityType type) {
        types.add(type);
        choices.add(new UserClientEntity.Choice(null, true));
    }
}
