package io.millrace.metadata.access;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Whom a quota is for: a user, a client id, or a user's client id. */
public record QuotaEntity(Part user, Part clientId) implements Comparable<QuotaEntity> {
    private static final Comparator<Part> PARTS =
            Comparator.comparing(Part::isPresent).thenComparing(Part::name, Comparator.nullsLast(String::compareTo));
    private static final Comparator<QuotaEntity> ORDER =
            Comparator.comparing(QuotaEntity::user, PARTS).thenComparing(QuotaEntity::clientId, PARTS);

    /** One that is present without a name is the default for each that has no quota of its own. */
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
