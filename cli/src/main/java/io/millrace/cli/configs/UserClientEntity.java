package io.millrace.cli.configs;

import io.millrace.v1.QuotaSubject;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A user, a client id, or a user's client id, as the command line chooses them. A part that is null is absent. */
record UserClientEntity(@Nullable Choice user, @Nullable Choice client) {
    /** One name, or the default entity; with neither, every entity of the type. */
    record Choice(@Nullable String name, boolean isDefault) {
        boolean isSpecific() {
            return name != null || isDefault;
        }
    }

    static UserClientEntity of(QuotaSubject subject) {
        return new UserClientEntity(
                choice(subject.hasUser() ? subject.getUser() : null, subject.getDefaultUser()),
                choice(subject.hasClientId() ? subject.getClientId() : null, subject.getDefaultClientId()));
    }

    boolean isSpecific() {
        return (user == null || user.isSpecific()) && (client == null || client.isSpecific());
    }

    boolean covers(UserClientEntity one) {
        return covers(user, one.user) && covers(client, one.client);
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
        return subject.build();
    }

    /** As Kafka's tool words it. */
    String displayName() {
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
