package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static io.millrace.system.security.SecuredCluster.allow;
import static io.millrace.system.security.SecuredCluster.jaas;
import static io.millrace.system.security.SecuredCluster.login;
import static io.millrace.system.security.SecuredCluster.merge;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.admin.Security;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.SupportBundle;
import io.millrace.system.security.CertificateAuthority;
import io.millrace.system.security.SecuredCluster;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclSelector;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.ScramMechanism;
import io.millrace.v1.SourceConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A source with SASL_SSL and ACLs. The target is a process, so that its log holds nothing of the source's. */
@Tag("slow")
@Timeout(180)
class LinkSecurityTest extends ScriptFixture {
    private static final String LINK = "secured";
    private static final String TOPIC = "orders";

    /** Each password of the link's holds it. */
    private static final String MARK = "xyzzy";

    private static final String PLAIN_PASSWORD = MARK + "-plain";
    private static final String SCRAM_PASSWORD = MARK + "-scram";
    private static final Map<String, String> AUTHORIZER =
            Map.of("authorizer.class.name", SecuredCluster.AUTHORIZER, "super.users", "User:ANONYMOUS;User:admin");

    private CertificateAuthority authority;

    @Test
    void aLinkSignsInNeedsItsRightsCopiesAclsAndNeverShowsItsPassword() throws Exception {
        authority = new CertificateAuthority(directory);
        try (var sourceNodes = TestCluster.of(1, sourceSettings()).start();
                var targetNodes = startTarget();
                var source = new LinkSide(sourceNodes.bootstrapServers(), overTls("PLAIN", "admin", "admin-secret"));
                var target = new LinkSide(targetNodes.layout.bootstrapServers(), Map.of())) {
            source.stock.createTopic(TOPIC, Map.of(), List.of(List.of(1)));
            source.write(TOPIC, "a");
            get(source.admin
                    .security()
                    .alterCredentials(List.of(
                            Security.password("link", ScramMechanism.SCRAM_MECHANISM_SHA_512, SCRAM_PASSWORD, 4096))));
            target.stock.awaitBrokers(1);
            var shown = new ArrayList<String>();

            Path wrong = Scripts.writeProperties(
                    directory.resolve("source.properties"), overTls("SCRAM-SHA-512", "link", MARK + "-wrong"));
            String created = millrace(
                    target,
                    "link create " + LINK + " --source-bootstrap-server " + source.servers + " --source-config "
                            + wrong);
            assertThat(created).contains("refuses the credentials");
            awaitProblem(target, "refuses the credentials");
            shown.add(created);
            shown.add(millrace(target, "link status " + LINK));

            signIn(target, "SCRAM-SHA-512", SCRAM_PASSWORD);
            grantRightsInTurn(source, target);
            followAcls(source, target);
            shown.add(millrace(target, "link status --json " + LINK));

            signIn(target, "PLAIN", MARK + "-wrong");
            awaitProblem(target, "refuses the credentials");
            signIn(target, "PLAIN", PLAIN_PASSWORD);
            target.write(TOPIC, "c");
            target.awaitCopy(LINK, TOPIC, source);
            assertThat(target.verify(LINK, TOPIC).getEqualRecords()).isEqualTo(3);

            var pages = new NodeHttpClient(targetNodes.layout.address(1));
            shown.add(get(target.links.describe(LINK)).toString());
            shown.add(pages.view("links").toString());
            shown.add(pages.get("/metrics").body());
            shown.add(targetNodes.output(1));
            assertThat(shown).allSatisfy(text -> assertThat(text).contains(LINK).doesNotContain(MARK));
            assertThat(targetNodes.output(1))
                    .contains("DEBUG", "\"operation\":\"CreateLink\"", "\"source_config\":\"[hidden]\"");
            var bundle = SupportBundle.collect(
                    scripts, directory.resolve("bundle.zip"), "--bootstrap-server", target.servers);
            assertThat(bundle.files().values()).anyMatch(text -> text.contains("Link " + LINK));
            assertThat(bundle.files())
                    .allSatisfy((path, text) -> assertThat(text)
                            .as(path)
                            .doesNotContain(MARK, HexFormat.of().formatHex(MARK.getBytes(UTF_8))));
        }
    }

    private static void grantRightsInTurn(LinkSide source, LinkSide target) throws Exception {
        grant(source, allow("link", "DESCRIBE", "TOPIC", TOPIC));
        target.awaitProblem(LINK, TOPIC, "Its configs cannot be read", "TOPIC_AUTHORIZATION_FAILED");
        grant(source, allow("link", "DESCRIBE_CONFIGS", "TOPIC", TOPIC));
        eventually(() -> assertThat(target.status(LINK, TOPIC).getState()).isEqualTo(LinkTopic.State.STATE_COPYING));
        eventually(() -> assertThat(target.status(LINK, TOPIC).getPartitions(0).getProblem())
                .contains("TOPIC_AUTHORIZATION_FAILED", "lacks a right"));
        grant(source, allow("link", "READ", "TOPIC", TOPIC));
        target.awaitCopy(LINK, TOPIC, source);

        assertThatThrownBy(() -> target.write(TOPIC, "refused")).hasCauseInstanceOf(TopicAuthorizationException.class);
        grant(source, allow("link", "WRITE", "TOPIC", TOPIC));
        target.write(TOPIC, "b");
        assertThat(source.read(TOPIC)).containsExactly("0=a", "1=b");

        awaitProblem(target, "ACLs are not copied", "CLUSTER_AUTHORIZATION_FAILED");
        grant(source, allow("link", "DESCRIBE", "CLUSTER", ""));
        eventually(() ->
                assertThat(get(target.links.describe(LINK)).getProblemsList()).isEmpty());
    }

    private static void followAcls(LinkSide source, LinkSide target) throws Exception {
        AclEntry own = allow("bob", "READ", "TOPIC", TOPIC);
        AclEntry onTopic = allow("alice", "READ", "TOPIC", TOPIC);
        AclEntry onGroup = allow("alice", "READ", "GROUP", "billing");
        grant(target, own);

        grant(
                source,
                allow("alice", "ALTER", "CLUSTER", ""),
                allow("alice", "READ", "TOPIC", "not-copied"),
                onTopic,
                onGroup);
        eventually(() -> assertThat(aclsOfOthers(target)).containsExactlyInAnyOrder(own, onTopic, onGroup));

        get(source.admin
                .security()
                .deleteAcls(List.of(
                        AclSelector.newBuilder().setResourceName("billing").build())));
        eventually(() -> assertThat(aclsOfOthers(target)).containsExactlyInAnyOrder(own, onTopic));
    }

    private static List<AclEntry> aclsOfOthers(LinkSide side) throws Exception {
        return get(side.admin.security().acls(AclSelector.getDefaultInstance())).stream()
                .filter(acl -> !acl.getPrincipal().equals("User:link"))
                .toList();
    }

    private static void grant(LinkSide side, AclEntry... acls) throws Exception {
        get(side.admin.security().createAcls(List.of(acls)));
    }

    private static void awaitProblem(LinkSide target, String... parts) {
        eventually(() -> assertThat(
                        String.join("\n", get(target.links.describe(LINK)).getProblemsList()))
                .contains(parts));
    }

    private void signIn(LinkSide target, String mechanism, String password) throws Exception {
        var config = SourceConfig.newBuilder().putAllProperties(overTls(mechanism, "link", password));
        get(target.links.alter(
                LINK, LinkOptions.newBuilder().setSourceConfig(config).build()));
    }

    private String millrace(LinkSide target, String words) throws IOException {
        Scripts.Run run = scripts.start("millrace", words, "--bootstrap-server", target.servers)
                .exits(0);
        return run.out() + run.err();
    }

    private Map<String, String> overTls(String mechanism, String user, String password) throws IOException {
        return merge(login(mechanism, user, password), authority.trust(), Map.of("security.protocol", "SASL_SSL"));
    }

    private Map<String, String> sourceSettings() throws Exception {
        String users = jaas("PLAIN", "admin", "admin-secret")
                .replace(";", " user_admin=\"admin-secret\" user_link=\"" + PLAIN_PASSWORD + "\";");
        return merge(
                AUTHORIZER,
                authority.trust(),
                authority.keys(authority.issue("CN=source"), "PEM"),
                Map.of(
                        "listener.security.protocol.map", "PLAINTEXT:SASL_SSL,CONTROLLER:PLAINTEXT",
                        "inter.broker.listener.name", "PLAINTEXT",
                        "sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-512",
                        "sasl.mechanism.inter.broker.protocol", "PLAIN",
                        "listener.name.plaintext.plain.sasl.jaas.config", users));
    }

    private ProcessCluster startTarget() throws IOException {
        Path logback = Files.writeString(directory.resolve("logback.xml"), """
                <configuration>
                  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%level %m%n</pattern></encoder></appender>
                  <logger name="io.millrace" level="DEBUG"/>
                  <root level="INFO"><appender-ref ref="out"/></root>
                </configuration>
                """);
        var cluster = new ProcessCluster(directory, 1, AUTHORIZER);
        cluster.setJvmOptions(1, "-Dlogback.configurationFile=" + logback);
        cluster.start();
        return cluster;
    }
}
