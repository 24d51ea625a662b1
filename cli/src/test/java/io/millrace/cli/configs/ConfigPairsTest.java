package io.millrace.cli.configs;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.common.CommandFailure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigPairsTest {
    @Test
    void bracketsHoldAListAndAValueMayBeEmptyOrHoldAnEqualsSign() {
        assertThat(ConfigPairs.parse("a = 1, b=[x,y],c=,d=[],e=k=v,"))
                .containsExactly(entry("a", "1"), entry("b", "x,y"), entry("c", ""), entry("d", ""), entry("e", "k=v"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cleanup.policy=compact,delete", "a=[x,y", "a=x],b=[y", "=1"})
    void ambiguousInputIsRefused(String text) {
        assertThatThrownBy(() -> ConfigPairs.parse(text))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining("bracket");
    }
}
