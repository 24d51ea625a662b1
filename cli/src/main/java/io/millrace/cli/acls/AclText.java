package io.millrace.cli.acls;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.millrace.cli.logging.OneLine;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclPatternType;
import io.millrace.v1.AclResourceType;
import io.millrace.v1.AclSelector;
import java.util.LinkedHashMap;
import java.util.List;

/** ACLs in the form in which Kafka's tool prints them. */
final class AclText {
    /** The component names are the keys of --json. */
    record Row(
            String resourceType,
            String resourceName,
            String patternType,
            String principal,
            String host,
            String operation,
            String permissionType) {
        static Row of(AclEntry acl) {
            return new Row(
                    word(acl.getResourceType()),
                    acl.getResourceName(),
                    word(acl.getPatternType()),
                    acl.getPrincipal(),
                    acl.getHost(),
                    word(acl.getOperation()),
                    word(acl.getPermission()));
        }
    }

    private AclText() {}

    static String word(Enum<?> value) {
        return value.name()
                .replaceFirst("ACL_(RESOURCE_TYPE|PATTERN_TYPE|OPERATION|PERMISSION)_", "")
                .replace("UNSPECIFIED", "ANY");
    }

    static String current(List<AclEntry> acls) {
        return acls.stream().collect(groupingBy(AclText::pattern, LinkedHashMap::new, toList())).entrySet().stream()
                .map(each -> "Current ACLs for resource `" + each.getKey() + "`:\n" + lines(each.getValue()) + "\n")
                .collect(joining());
    }

    static String adding(AclSelector resource, List<AclEntry> acls) {
        return "Adding ACLs for resource `" + pattern(resource) + "`: \n " + lines(acls) + "\n";
    }

    static String existing(AclEntry acl) {
        return "Acl (pattern=" + pattern(acl) + ", entry=" + entry(acl) + ") already exists.\n";
    }

    static String question(AclSelector resource, List<AclEntry> acls) {
        String what = acls.isEmpty() ? "delete all ACLs for" : "remove ACLs: \n " + lines(acls) + " from";
        return "Are you sure you want to " + what + " resource filter `" + pattern(resource) + "`? (y/n)";
    }

    private static String lines(List<AclEntry> acls) {
        return acls.stream().map(acl -> "\t" + entry(acl) + "\n").collect(joining());
    }

    private static String entry(AclEntry acl) {
        return OneLine.of("(principal=" + acl.getPrincipal() + ", host=" + acl.getHost() + ", operation="
                + word(acl.getOperation()) + ", permissionType=" + word(acl.getPermission()) + ")");
    }

    private static String pattern(AclEntry acl) {
        return pattern(acl.getResourceType(), acl.getResourceName(), acl.getPatternType());
    }

    private static String pattern(AclSelector resource) {
        return pattern(resource.getResourceType(), resource.getResourceName(), resource.getPatternType());
    }

    private static String pattern(AclResourceType type, String name, AclPatternType patternType) {
        return OneLine.of("ResourcePattern(resourceType=" + word(type) + ", name=" + name + ", patternType="
                + word(patternType) + ")");
    }
}
