package io.millrace.metadata.access;

import io.millrace.security.SaslMechanism;
import java.util.Comparator;

/** The key of a SCRAM credential: a user has a separate credential for each mechanism. */
public record ScramUser(String name, SaslMechanism mechanism) implements Comparable<ScramUser> {
    private static final Comparator<ScramUser> ORDER =
            Comparator.comparing(ScramUser::name).thenComparing(ScramUser::mechanism);

    @Override
    public int compareTo(ScramUser other) {
        return ORDER.compare(this, other);
    }
}
