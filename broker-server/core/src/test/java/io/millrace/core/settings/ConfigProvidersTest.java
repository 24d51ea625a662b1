package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.metadata.image.ConfigResource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigProvidersTest {
    private static final String CLASS = ".class=org.apache.kafka.common.config.provider.";

    @TempDir
    Path directory;

    @BeforeEach
    void writeSecrets() throws IOException {
        Path allowed = Files.createDirectory(directory.resolve("in"));
        Files.writeString(
                allowed.resolve("secrets"),
                "word=hunter2\ncount=3\nnested=${env:PATH}$1\nlong=" + "hunter2'".repeat(40));
        Files.writeString(allowed.resolve("token"), "hunter2\n");
        Files.createSymbolicLink(
                allowed.resolve("link"), Files.writeString(directory.resolve("outside"), "word=hunter2"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${file:DIR/in/secrets:word}                               | hunter2
            ${dir:DIR/in:token}                                       | hunter2
            a${file:DIR/in/secrets:word}-${file:DIR/in/secrets:count} | ahunter2-3
            ${file:DIR/in/secrets:nested}                             | ${env:PATH}$1
            ${word} and $1                                            | ${word} and $1
            """)
    void variablesAreReplacedOnce(String written, String value) {
        assertThat(nodeWith("broker.rack=" + written).rack()).isEqualTo(value);
    }

    @Test
    void theEnvironmentIsRead() {
        assertThat(nodeWith("ssl.key.password=${env:PATH}")
                        .propertiesOf("PLAINTEXT")
                        .find("ssl.key.password"))
                .isEqualTo(System.getenv("PATH"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${file:DIR/in/secrets:absent}  | no such key
            ${file:DIR/in/absent:word}     | no such file
            ${file:word}                   | must name a file
            ${file:DIR/outside:word}       | allowed.paths
            ${file:DIR/in/../outside:word} | allowed.paths
            ${file:DIR/in/link:word}       | allowed.paths
            ${dir:DIR/in:../outside}       | directly in it
            ${env:HOME}                    | allowlist.pattern
            ${env:PATH_THAT_IS_NOT_SET}    | is not set
            ${vault:path:word}             | does not declare
            ${own:path:word}               | not com.example.Own
            ${file:DIR/in/secrets:word}    | must be a whole number
            ${file:DIR/in/secrets:long}    | must be a whole number
            """)
    void aRefusalNamesTheKeyAndTheCauseButNoSecret(String written, String cause) {
        assertThatThrownBy(() -> nodeWith("num.partitions=" + written))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith("num.partitions ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aValueThatARefusalHasReshapedIsHiddenToo() {
        assertThatThrownBy(() -> nodeWith("advertised.listeners=${dir:DIR/in:token}x://a:1"))
                .message()
                .doesNotContainIgnoringCase("hunter2");
        assertThatThrownBy(() -> nodeWith("listeners=${file:DIR/in/secrets:word}://a:1,CONTROLLER://a:2"))
                .message()
                .contains("has no protocol for ${file:")
                .doesNotContainIgnoringCase("hunter2");
    }

    @Test
    void withoutProvidersAPasswordMayLookLikeAVariable() {
        assertThat(configWith("ssl.key.password=x${a:b}")
                        .propertiesOf("PLAINTEXT")
                        .find("ssl.key.password"))
                .isEqualTo("x${a:b}");
        assertThatThrownBy(() -> configWith("ssl.key.password=${a:b}", "broker.rack=r${env:RACK}"))
                .hasMessageContainingAll("ssl.key.password", "broker.rack", "does not declare");
    }

    @Test
    void resolvedTextIsNeverDescribed() {
        NodeConfig node = nodeWith(
                "broker.rack=${dir:DIR/in:token}",
                "ssl.keystore.location=${dir:DIR/in:token}",
                "listener.name.plaintext.ssl.keystore.location=/own",
                "background.threads=${dir:DIR/in:token}",
                "num.partitions=${file:DIR/in/secrets:count}");

        List<ConfigEntry> described =
                ConfigScope.of(ConfigResource.broker(1), node).describe(Map.of());

        assertThat(described.toString() + node.warnings()).doesNotContain("hunter2");
        assertThat(ConfigEntry.named(described, List.of("broker.rack", "num.partitions")))
                .map(entry -> entry.isSensitive() + " " + entry.value())
                .containsExactly("true null", "false 3");
        assertThat(node.warnings()).singleElement().asString().contains("config.providers.own.class");
    }

    @Test
    void aDynamicConfigIsNeverResolved() {
        String key = "listener.name.plaintext.ssl.keystore.location";
        var edit = new ConfigEdit(key, ConfigEdit.Operation.SET, "/${env:PATH}");
        NodeConfig node = nodeWith();

        assertThat(ConfigScope.of(ConfigResource.broker(1), node)
                        .edit(Map.of(), List.of(edit))
                        .message())
                .contains("only in the node's file");
        assertThat(node.withBrokerConfigs(Map.of(key, "${env:PATH}"))
                        .propertiesOf("PLAINTEXT")
                        .find("ssl.keystore.location"))
                .isEqualTo("${env:PATH}");
    }

    private NodeConfig nodeWith(String... lines) {
        return configWith(Stream.concat(
                        Stream.of(
                                "config.providers=file, dir, env, own",
                                "config.providers.file" + CLASS + "FileConfigProvider",
                                "config.providers.file.param.allowed.paths=DIR/in",
                                "config.providers.dir" + CLASS + "DirectoryConfigProvider",
                                "config.providers.env" + CLASS + "EnvVarConfigProvider",
                                "config.providers.env.param.allowlist.pattern=PATH.*",
                                "config.providers.own.class=com.example.Own"),
                        Stream.of(lines))
                .map(line -> line.replace("DIR", directory.toString()))
                .toArray(String[]::new));
    }
}
