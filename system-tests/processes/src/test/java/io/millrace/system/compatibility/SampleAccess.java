package io.millrace.system.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.access.ScramUser;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** The ACLs, credentials and quotas that belong to {@link SampleData}. */
final class SampleAccess {
    private static final AclBinding ALLOWED = new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "ev", PatternType.PREFIXED),
            new AccessControlEntry("User:shop", "*", AclOperation.READ, AclPermissionType.ALLOW));
    private static final AclBinding DENIED = new AclBinding(
            new ResourcePattern(ResourceType.GROUP, "classic", PatternType.LITERAL),
            new AccessControlEntry("User:*", "127.0.0.2", AclOperation.ALL, AclPermissionType.DENY));
    private static final AclBinding REVOKED = new AclBinding(DENIED.pattern(), ALLOWED.entry());
    private static final Map<ClientQuotaEntity, Map<String, Double>> QUOTAS = Map.of(
            new ClientQuotaEntity(Map.of("user", "shop", "client-id", "till")),
            Map.of("producer_byte_rate", 1e6),
            new ClientQuotaEntity(Collections.singletonMap("user", null)),
            Map.of("consumer_byte_rate", 2e9));
    private static final int ITERATIONS = 5000;

    private SampleAccess() {}

    static void write(Admin admin) throws Exception {
        admin.createAcls(List.of(ALLOWED, DENIED, REVOKED)).all().get();
        admin.deleteAcls(List.of(REVOKED.toFilter())).all().get();
        for (ScramMechanism mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
            var user =
                    new UserScramCredentialUpsertion("shop", new ScramCredentialInfo(mechanism, ITERATIONS), "secret");
            admin.alterUserScramCredentials(List.of(user)).all().get();
        }
        admin.alterUserScramCredentials(List.of(new UserScramCredentialDeletion("shop", ScramMechanism.SCRAM_SHA_256)))
                .all()
                .get();
        for (var quota : QUOTAS.entrySet()) {
            var rates = quota.getValue().entrySet().stream()
                    .map(rate -> new ClientQuotaAlteration.Op(rate.getKey(), rate.getValue()))
                    .toList();
            admin.alterClientQuotas(List.of(new ClientQuotaAlteration(quota.getKey(), rates)))
                    .all()
                    .get();
        }
    }

    /** @param credentials the node's own, since no call shows their keys */
    static void check(Admin admin, Map<ScramUser, ScramCredential> credentials) throws Exception {
        assertThat(admin.describeAcls(AclBindingFilter.ANY).values().get()).containsExactlyInAnyOrder(ALLOWED, DENIED);
        assertThat(admin.describeClientQuotas(ClientQuotaFilter.all())
                        .entities()
                        .get())
                .isEqualTo(QUOTAS);

        var shop = new ScramUser("shop", SaslMechanism.named("SCRAM-SHA-512"));
        assertThat(credentials).containsOnlyKeys(shop);
        ScramCredential stored = credentials.get(shop);
        assertThat(stored).isEqualTo(new Scram(shop.mechanism()).credential("secret", stored.salt(), ITERATIONS));
    }
}
