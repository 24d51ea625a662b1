package io.millrace.core.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KerberosRulesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DEFAULT                                         | alice@HOME       | alice
            DEFAULT                                         | kafka/host@HOME  | kafka
            DEFAULT                                         | alice@OTHER      |
            RULE:[1:$1@$0](.*@OTHER)s/@.*//,DEFAULT         | alice@OTHER      | alice
            RULE:[1:$1@$0](.*@OTHER)s/@.*//                 | alice/host@OTHER |
            RULE:[1:$1](App\\..*)s/App\\.(.*)/$1/g           | App.shop@OTHER   | shop
            RULE:[2:$1-$2]s/a/b/g/U                         | aa/a@OTHER       | BB-B
            RULE:[2:$1]s/a/b/                               | aa/a@OTHER       | ba
            RULE:[1:$1]/L                                   | Alice@OTHER      | alice
            RULE:[1:$1@$0],DEFAULT                          | alice@HOME       |
            DEFAULT                                         | admin@HOME@OTHER |
            """)
    void theFirstRuleThatFitsNamesTheUser(String rules, String principal, String user) {
        assertThat(new KerberosRules(List.of(rules.split(",")), "HOME").userOf(principal))
                .isEqualTo(user);
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "RULE:[x:$1]", "RULE:[1:$2]", "RULE:[1:$1]([)", "RULE:[1:$1]s/a/b/X"})
    void aMalformedRuleIsRefused(String rule) {
        assertThatThrownBy(() -> new KerberosRules(List.of(rule), "HOME")).isInstanceOf(IllegalArgumentException.class);
    }
}
