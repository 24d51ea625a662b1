package io.millrace.metadata.access;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** The entity that a quota applies to: a user, a client id, a client id of one user, or an IP address. */
public record QuotaEntity(Part user, Part clientId, Part ip) implements Comparable<QuotaEntity> {
    private static final Comparator<Part> PARTS =
            Comparator.comparing(Part::isPresent).thenComparing(Part::name, Comparator.nullsLast(String::compareTo));
    private static final Comparator<QuotaEntity> ORDER = Comparator.comparing(QuotaEntity::user, PARTS)
            .thenComparing(QuotaEntity::clientId, PARTS)
            .thenComparing(QuotaEntity::ip, PARTS);

    public QuotaEntity(Part user, Part clientId) {
        this(user, clientId, Part.ABSENT);
    }

    /** A part that is present without a name is Kafka's default entity, for those with no quota of their own. */
    public record Part(boolean isPresent, @Nullable String name) {
        public static final Part ABSENT = new Part(false, null);
        public static final Part DEFAULT = new Part(true, null);

        public static Part of(@Nullable String name) {
            return new Part(true, name);
        }
    }

    @Override
    public int compareTo(QuotaEntity other) {
        return ORDER.compare(this, other);
    }
}
