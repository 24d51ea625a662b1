package io.millrace.core.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.settings.TestBrokerConfig;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.MetadataRecord;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Compares the authorizer's indexed ACLs with the same rules applied to a plain list. */
class AuthorizerTest {
    private static final Caller ALICE = Caller.named("alice", "10.1.2.3");
    private static final Set<String> HER_HOSTS = Set.of("*", "10.1.2.3", "10.0.0.0/8");

    @Property(seed = "1", tries = 2000)
    void everyAclThatCoversTheResourceApplies(
            @ForAll("acls") List<Acl> acls,
            @ForAll("names") String name,
            @ForAll("operations") AclOperation asked,
            @ForAll boolean allowsEveryone) {
        List<Acl> covering = acls.stream()
                .filter(acl -> acl.pattern().type() == ResourceType.TOPIC
                        && (acl.pattern().isPrefix()
                                ? name.startsWith(acl.pattern().name())
                                : Set.of(name, "*").contains(acl.pattern().name())))
                .toList();
        List<Acl> hers = covering.stream()
                .filter(acl -> !acl.principal().equals("User:bob") && HER_HOSTS.contains(acl.host()))
                .toList();
        Predicate<Acl> namesIt = acl -> acl.operation() == asked || acl.operation() == AclOperation.ALL;
        Predicate<Acl> impliesIt = acl -> (asked == AclOperation.DESCRIBE && acl.operation() == AclOperation.READ)
                || (asked == AclOperation.DESCRIBE_CONFIGS && acl.operation() == AclOperation.ALTER_CONFIGS);
        boolean expected = covering.isEmpty()
                ? allowsEveryone
                : hers.stream().filter(acl -> !acl.allows()).noneMatch(namesIt)
                        && hers.stream().filter(Acl::allows).anyMatch(namesIt.or(impliesIt));

        AccessImage access = AccessRecord.build(acls.stream()
                .<MetadataRecord>map(acl -> new AccessRecord.AclChanged(acl, true))
                .toList());

        assertThat(authorizer(allowsEveryone).authorize(access, ALICE, asked, ResourceType.TOPIC, name)
                        != Authorizer.Verdict.DENIED)
                .isEqualTo(expected);
    }

    @Example
    void untilTheAclsAreKnownOnlySuperUsersAreAllowed() {
        assertThat(authorizer(true).permissionsOf(ALICE, () -> null).seesTopic("a"))
                .isFalse();
        assertThat(authorizer(true)
                        .permissionsOf(Caller.named("root", "10.1.2.3"), () -> null)
                        .seesTopic("a"))
                .isTrue();
    }

    @Provide
    Arbitrary<String> names() {
        return Arbitraries.strings().withChars("ab").ofMinLength(1).ofMaxLength(3);
    }

    @Provide
    Arbitrary<AclOperation> operations() {
        return Arbitraries.of(
                AclOperation.READ, AclOperation.DESCRIBE, AclOperation.ALTER_CONFIGS, AclOperation.DESCRIBE_CONFIGS);
    }

    @Provide
    Arbitrary<List<Acl>> acls() {
        Arbitrary<ResourcePattern> patterns = Combinators.combine(
                        Arbitraries.of(ResourceType.TOPIC, ResourceType.GROUP),
                        Arbitraries.of(true, false),
                        Arbitraries.oneOf(names(), names(), Arbitraries.just("*")))
                .as(ResourcePattern::new);
        return Combinators.combine(
                        patterns,
                        Arbitraries.of("User:alice", "User:bob", "User:*"),
                        Arbitraries.of("*", "10.1.2.3", "10.1.2.4", "10.0.0.0/8", "10.2.0.0/16"),
                        Arbitraries.oneOf(operations(), Arbitraries.just(AclOperation.ALL)),
                        Arbitraries.of(true, false))
                .as(Acl::new)
                .list()
                .ofMaxSize(25);
    }

    private static Authorizer authorizer(boolean allowsEveryone) {
        return new Authorizer(TestBrokerConfig.with(
                Map.of("super.users", "User:root", "allow.everyone.if.no.acl.found", String.valueOf(allowsEveryone))));
    }
}
