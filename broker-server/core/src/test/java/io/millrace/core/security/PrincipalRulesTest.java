package io.millrace.core.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PrincipalRulesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DEFAULT                                    | CN=a,O=b     | CN=a,O=b
            RULE:^CN=(.*?),O=(.*)$/$1@$2/U, DEFAULT    | CN=a,O=b     | A@B
            RULE:^CN=(.*?),O=(.*)$/$1@$2/U, DEFAULT    | CN=a         | CN=a
            RULE:^CN=x$/first/,RULE:^CN=(.*)$/$1/L     | CN=Ab        | ab
            RULE:^CN=(.*)\\/admin$/$1$5/               | CN=a/admin   | a$5
            RULE:CN=a/partly/                          | CN=ab        |
            """)
    void theFirstRuleThatFitsTheWholeSubjectNamesTheUser(String rules, String subject, String user) {
        assertThat(new PrincipalRules(rules).userOf(subject)).isEqualTo(user);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RULE:a/b", "RULE:(/b/", "DEFAULT DEFAULT", "rule:a/b/"})
    void malformedRulesAreRefused(String rules) {
        assertThatThrownBy(() -> new PrincipalRules(rules)).isInstanceOf(IllegalArgumentException.class);
    }
}
