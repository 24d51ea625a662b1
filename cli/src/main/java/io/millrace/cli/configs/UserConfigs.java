package io.millrace.cli.configs;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.admin.Security;
import io.millrace.security.Scram;
import io.millrace.v1.CredentialChange;
import io.millrace.v1.CredentialListing;
import io.millrace.v1.QuotaListing;
import io.millrace.v1.ScramMechanism;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of users, client ids and IP addresses, which are quotas and SCRAM credentials. */
final class UserConfigs {
    private static final Map<String, ScramMechanism> MECHANISMS = new TreeMap<>(Map.of(
            "SCRAM-SHA-256",
            ScramMechanism.SCRAM_MECHANISM_SHA_256,
            "SCRAM-SHA-512",
            ScramMechanism.SCRAM_MECHANISM_SHA_512));
    private static final Pattern CREDENTIAL = Pattern.compile("(?s)(?:iterations=(\\d{1,9}),)?password=(.*)");

    /** Holds either quotas or each credential's iterations. The component names are the keys of --json. */
    record Report(
            UserClientEntity.@Nullable Choice user,
            UserClientEntity.@Nullable Choice client,
            UserClientEntity.@Nullable Choice ip,
            Map<String, Number> quotas,
            Map<String, Integer> credentials) {
        String text() {
            String whose = " configs for " + new UserClientEntity(user, client, ip).displayName() + " are ";
            return OneLine.of(
                    quotas.isEmpty()
                            ? credentials.entrySet().stream()
                                    .map(each -> each.getKey() + "=iterations=" + each.getValue())
                                    .collect(joining(", ", "SCRAM credential" + whose, ""))
                            : quotas.entrySet().stream()
                                    .map(each -> each.getKey() + "="
                                            + each.getValue().doubleValue())
                                    .collect(joining(", ", "Quota" + whose, "")));
        }
    }

    private final Security security;
    private final UserClientEntity subject;

    UserConfigs(Security security, UserClientEntity subject) {
        this.security = security;
        this.subject = subject;
    }

    List<Report> describe() {
        var reports = new ArrayList<>(quotas());
        if (subject.client() == null
                && subject.user() != null
                && !subject.user().isDefault()) {
            var byUser = new LinkedHashMap<UserClientEntity, Map<String, Integer>>();
            for (CredentialListing each : security.credentials().join()) {
                byUser.computeIfAbsent(
                                new UserClientEntity(new UserClientEntity.Choice(each.getUser(), false), null, null),
                                user -> new TreeMap<>())
                        .put(
                                each.getMechanism() == ScramMechanism.SCRAM_MECHANISM_SHA_256
                                        ? "SCRAM-SHA-256"
                                        : "SCRAM-SHA-512",
                                each.getIterations());
            }
            byUser.keySet().removeIf(user -> !subject.covers(user));
            byUser.forEach((user, own) -> reports.add(new Report(user.user(), null, null, Map.of(), own)));
        }
        return reports;
    }

    /** Returns the confirmation to print. */
    String alter(Map<String, String> set, List<String> delete) {
        require(subject.isSpecific(), "--alter needs --entity-name or --entity-default for each --entity-type");
        List<String> keys =
                Stream.concat(set.keySet().stream(), delete.stream()).toList();
        if (keys.stream().anyMatch(MECHANISMS::containsKey)) {
            require(MECHANISMS.keySet().containsAll(keys), "Change quotas and SCRAM credentials in separate commands");
            alterCredentials(set, delete);
        } else {
            alterQuota(set, delete);
        }
        if (subject.ip() != null) {
            return confirmation("ip", subject.ip().name());
        }
        return subject.user() == null
                ? confirmation("client", requireNonNull(subject.client()).name())
                : confirmation("user", subject.user().name());
    }

    private static String confirmation(String kind, @Nullable String name) {
        return name == null
                ? "Completed updating default config for " + kind + "s in the cluster."
                : "Completed updating config for " + kind + " " + name + ".";
    }

    private void alterCredentials(Map<String, String> set, List<String> delete) {
        String user = subject.soleUser();
        if (user == null) {
            throw new CommandFailure("A SCRAM credential is for one user by name, with no client id");
        }
        var changes = new ArrayList<CredentialChange>();
        delete.forEach(key -> changes.add(CredentialChange.newBuilder()
                .setUser(user)
                .setMechanism(requireNonNull(MECHANISMS.get(key)))
                .build()));
        set.forEach((key, text) -> {
            Matcher parts = CREDENTIAL.matcher(text);
            require(
                    parts.matches(),
                    "A credential is written " + key + "=[password=PASSWORD] or [iterations=N,password=PASSWORD]");
            int iterations = parts.group(1) == null ? Scram.MIN_ITERATIONS : Integer.parseInt(parts.group(1));
            changes.add(Security.password(user, requireNonNull(MECHANISMS.get(key)), parts.group(2), iterations));
        });
        CommandErrors.awaitChange(security.alterCredentials(changes));
    }

    private void alterQuota(Map<String, String> set, List<String> delete) {
        var rates = new HashMap<String, Double>();
        set.forEach((key, text) -> rates.put(key, rate(key, text)));
        CommandErrors.awaitChange(security.alterFractionalQuota(subject.toMessage(), rates, delete));
    }

    private List<Report> quotas() {
        var reports = new ArrayList<Report>();
        for (QuotaListing each : security.quotas().join()) {
            UserClientEntity owner = UserClientEntity.of(each.getSubject());
            if (subject.covers(owner)) {
                var rates = new TreeMap<String, Number>(each.getRatesMap());
                rates.putAll(each.getFractionalRatesMap());
                reports.add(new Report(owner.user(), owner.client(), owner.ip(), rates, Map.of()));
            }
        }
        return reports;
    }

    /** The error omits the value, which is a password if the key is a misspelt SCRAM mechanism. */
    private static double rate(String key, String text) {
        try {
            return new BigDecimal(text).doubleValue();
        } catch (NumberFormatException e) {
            throw new CommandFailure("Cannot set " + key
                    + ": a quota such as producer_byte_rate takes a number, and a user's credentials are "
                    + String.join(" and ", MECHANISMS.keySet()));
        }
    }
}
