package io.millrace.core.security;

import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaEntity.Part;
import io.millrace.metadata.access.QuotaKind;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the quota that applies to a client, in Kafka's order of precedence (KIP-55). Thread-safe, without locks. */
final class QuotaLookup {
    /** Clients share a meter if they agree in the parts, user or client id, that their quota names. */
    record Key(QuotaKind kind, QuotaEntity quota, String user, String clientId) {
        /** The key of all clients under the quota that find no room for a meter of their own. */
        Key shared() {
            return new Key(kind, quota, "", "");
        }
    }

    record Match(Key key, double rate) {}

    private record KindsInUse(AccessImage image, Set<QuotaKind> kinds) {}

    private final Supplier<AccessImage> access;
    private volatile KindsInUse inUse = new KindsInUse(AccessImage.EMPTY, Set.of());

    QuotaLookup(Supplier<AccessImage> access) {
        this.access = access;
    }

    /** Null if no quota applies. That takes no search and no allocation while nobody has a quota of this kind. */
    @Nullable
    Match find(QuotaKind kind, Caller caller, String clientId) {
        AccessImage now = access.get();
        if (now.quotas().isEmpty() || !kindsIn(now).contains(kind)) {
            return null;
        }
        String user = caller.user();
        for (Part userPart : List.of(Part.of(user), Part.DEFAULT, Part.ABSENT)) {
            for (Part clientPart : List.of(Part.of(clientId), Part.DEFAULT, Part.ABSENT)) {
                var entity = new QuotaEntity(userPart, clientPart);
                double rate = now.quota(entity, kind);
                if (rate > 0) {
                    String ownId = clientPart.isPresent() && AccessStore.fits(clientId) ? clientId : "";
                    return new Match(new Key(kind, entity, userPart.isPresent() ? user : "", ownId), rate);
                }
            }
        }
        return null;
    }

    @SuppressWarnings(
            "ReferenceEquality") // The map is immutable, and comparing its entries would cost as much as the scan.
    private Set<QuotaKind> kindsIn(AccessImage now) {
        KindsInUse known = inUse;
        if (known.image().quotas() != now.quotas()) {
            var kinds = EnumSet.noneOf(QuotaKind.class);
            now.quotas().values().forEach(own -> kinds.addAll(own.keySet()));
            known = new KindsInUse(now, kinds);
            inUse = known;
        }
        return known.kinds();
    }
}
