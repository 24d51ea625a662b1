package io.millrace.cli.configs;

import io.millrace.v1.QuotaSubject;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A user, a client id, a user's client id or an IP address, as the command line chooses them. A part that is null is absent. */
record UserClientEntity(
        @Nullable Choice user,
        @Nullable Choice client,
        @Nullable Choice ip) {
    /** One name, or the default entity; with neither, every entity of the type. */
    record Choice(@Nullable String name, boolean isDefault) {
        boolean isSpecific() {
            return name != null || isDefault;
        }
    }

    static UserClientEntity of(QuotaSubject subject) {
        return new UserClientEntity(
                choice(subject.hasUser() ? subject.getUser() : null, subject.getDefaultUser()),
                choice(subject.hasClientId() ? subject.getClientId() : null, subject.getDefaultClientId()),
                choice(subject.hasIp() ? subject.getIp() : null, subject.getDefaultIp()));
    }

    boolean isSpecific() {
        return Stream.of(user, client, ip).allMatch(part -> part == null || part.isSpecific());
    }

    boolean covers(UserClientEntity one) {
        return covers(user, one.user) && covers(client, one.client) && covers(ip, one.ip);
    }

    /** The user's name if this is one named user without a client id, as SCRAM credentials require; otherwise null. */
    @Nullable
    String soleUser() {
        return user == null || client != null ? null : user.name();
    }

    QuotaSubject toMessage() {
        var subject = QuotaSubject.newBuilder();
        if (user != null) {
            subject = user.name() == null ? subject.setDefaultUser(true) : subject.setUser(user.name());
        }
        if (client != null) {
            subject = client.name() == null ? subject.setDefaultClientId(true) : subject.setClientId(client.name());
        }
        if (ip != null) {
            subject = ip.name() == null ? subject.setDefaultIp(true) : subject.setIp(ip.name());
        }
        return subject.build();
    }

    /** As Kafka's tool words it. */
    String displayName() {
        if (ip != null) {
            return displayName("ip", ip);
        }
        return Stream.concat(
                        Stream.ofNullable(user).map(each -> displayName("user-principal", each)),
                        Stream.ofNullable(client).map(each -> displayName("client-id", each)))
                .collect(Collectors.joining(", "));
    }

    private static String displayName(String kind, Choice choice) {
        return choice.name() == null ? "the default " + kind : kind + " '" + choice.name() + "'";
    }

    private static @Nullable Choice choice(@Nullable String name, boolean isDefault) {
        return name == null && !isDefault ? null : new Choice(name, isDefault);
    }

    private static boolean covers(@Nullable Choice wanted, @Nullable Choice one) {
        return (wanted == null || wanted.isSpecific()) ? Objects.equals(wanted, one) : one != null;
    }
}
