package io.millrace.metadata.access;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.pcollections.TreePMap;
import org.pcollections.TreePSet;

/** A set of ACLs, indexed by resource pattern and principal. Immutable. */
public final class AclSet {
    static final AclSet NONE = new AclSet(TreePMap.empty(), 0);

    /** The inner key is the principal. */
    private final TreePMap<ResourcePattern, TreePMap<String, TreePSet<Acl>>> byPattern;

    private final int size;

    private AclSet(TreePMap<ResourcePattern, TreePMap<String, TreePSet<Acl>>> byPattern, int size) {
        this.byPattern = byPattern;
        this.size = size;
    }

    public int size() {
        return size;
    }

    /** In the natural order of {@link Acl}. */
    public Stream<Acl> all() {
        return byPattern.values().stream()
                .flatMap(byPrincipal -> byPrincipal.values().stream())
                .flatMap(Set::stream);
    }

    boolean contains(Acl acl) {
        return of(acl.pattern(), acl.principal()).contains(acl);
    }

    public Set<Acl> of(ResourcePattern pattern, String principal) {
        return byPattern.getOrDefault(pattern, TreePMap.empty()).getOrDefault(principal, TreePSet.empty());
    }

    /** The patterns of one resource type that have ACLs. */
    public Stream<ResourcePattern> patterns(ResourceType type) {
        return byPattern.tailMap(new ResourcePattern(type, false, ""), true).keySet().stream()
                .takeWhile(pattern -> pattern.type() == type);
    }

    /** The patterns that cover a resource, and have ACLs. */
    public List<ResourcePattern> covering(ResourceType type, String name) {
        var found = new ArrayList<ResourcePattern>(2);
        for (String literal : List.of(name, ResourcePattern.WILDCARD)) {
            var pattern = new ResourcePattern(type, false, literal);
            if (byPattern.containsKey(pattern)) {
                found.add(pattern);
            }
        }
        // The greatest prefix pattern at or before the name is either a prefix of the name, or shows that no pattern
        // can share more with the name than it does. Either way, the search continues with a shorter prefix.
        String rest = name;
        while (!rest.isEmpty()) {
            ResourcePattern nearest = byPattern.floorKey(new ResourcePattern(type, true, rest));
            if (nearest == null || nearest.type() != type || !nearest.isPrefix()) {
                break;
            }
            int shared = sharedLength(rest, nearest.name());
            if (shared == nearest.name().length()) {
                found.add(nearest);
                shared--;
            }
            rest = rest.substring(0, Math.max(0, shared));
        }
        return found;
    }

    AclSet with(Acl acl, boolean isPresent) {
        if (contains(acl) == isPresent) {
            return this;
        }
        var byPrincipal = byPattern.getOrDefault(acl.pattern(), TreePMap.empty());
        TreePSet<Acl> own = byPrincipal.getOrDefault(acl.principal(), TreePSet.empty());
        own = isPresent ? own.plus(acl) : own.minus(acl);
        byPrincipal = own.isEmpty() ? byPrincipal.minus(acl.principal()) : byPrincipal.plus(acl.principal(), own);
        return new AclSet(
                byPrincipal.isEmpty() ? byPattern.minus(acl.pattern()) : byPattern.plus(acl.pattern(), byPrincipal),
                size + (isPresent ? 1 : -1));
    }

    private static int sharedLength(String one, String other) {
        int length = 0;
        while (length < Math.min(one.length(), other.length()) && one.charAt(length) == other.charAt(length)) {
            length++;
        }
        return length;
    }
}
