package io.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

class UsageErrorsTest {
    static Stream<String> commands() {
        return withDescendants(Millrace.commandLineFor(""))
                .skip(1)
                .map(UsageErrorsTest::path)
                .distinct();
    }

    static Stream<String> commandsThatReachBrokers() {
        return withDescendants(Millrace.commandLineFor(""))
                .filter(command -> command.getCommandSpec().findOption("--bootstrap-server") != null)
                .map(UsageErrorsTest::path)
                .distinct();
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandTakesHelpAndVersion(String command) {
        assertThat(parse(command + " --help").asCommandLineList()).last().matches(CommandLine::isUsageHelpRequested);
        assertThat(parse(command + " --version").asCommandLineList())
                .last()
                .matches(CommandLine::isVersionHelpRequested);
    }

    @ParameterizedTest
    @MethodSource("commandsThatReachBrokers")
    void everyToolAnswersZooKeeperWithItsScriptRewritten(String command) {
        String typed = command.matches(
                        "(backup|balance|broker|doctor|link|queue|restore|store|support-bundle|top|upgrade)( .*)?")
                ? "millrace " + command + " "
                : "kafka-" + (command + " ").replaceFirst(" ", ".sh ");
        assertThat(hint(command + " --zookeeper zk:2181")).endsWith(": " + typed + "--bootstrap-server zk:9092");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            --list --zookeeper=a:2181,b:2181/kafka   | --list --bootstrap-server a:9092
            -zookeeper [::1]:2181 -list              | --bootstrap-server '[::1]:9092' --list
            --zookeeper --list                       | --bootstrap-server localhost:9092 --list
            --zookeeper zk --broker-list b:1 --list  | --broker-list b:1 --list
            --zookeeper zk --delete --topic a.*      | --bootstrap-server zk:9092 --delete --topic 'a.*'
            """)
    void theRewrittenCommandCanBePasted(String given, String rewritten) {
        assertThat(hint("topics " + given)).endsWith(": kafka-topics.sh " + rewritten);
    }

    @Test
    void aListOfBrokerIdsIsNotTakenForAnAddress() {
        assertThat(hint("reassign-partitions --zookeeper zk --generate --broker-list 1,2"))
                .endsWith(".sh --bootstrap-server zk:9092 --generate --broker-list 1,2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            topics --decsribe               | Unknown option '--decsribe'. Did you mean --describe?
            topics --bootstrap a:1          | Unknown option '--bootstrap'. Did you mean --bootstrap-server?
            topics --partition=3            | Did you mean --partitions?
            topics \u2013list               | Did you mean --list?
            topics list                     | Unexpected argument 'list'. Did you mean --list?
            topics --frobnicate             | Unknown option '--frobnicate'. See 'millrace topics --help'.
            topics --partitions many        | 'many' is not an int
            topics --config compact         | Value for option '--config' (KEY=VALUE) should be in KEY=VALUE format
            cluster --json cluster-id       | --json goes after one of: cluster-id, list-endpoints.
            topic                           | Did you mean topics?
            storage format --confg a        | Unknown option '--confg'. Did you mean --config?
            """)
    void aMistypedFlagGetsASuggestion(String given, String expected) {
        assertThat(UsageError.describe(catchThrowableOfType(ParameterException.class, () -> parse(given))))
                .contains(expected);
    }

    @Test
    void aSingleDashFlagIsAcceptedAndValuesAreUnchanged() {
        assertThat(words("topics -create -topic -list -partitions=2 -h"))
                .containsExactly("topics", "--create", "--topic", "-list", "--partitions=2", "-h");
    }

    private static CommandLine.ParseResult parse(String line) {
        return Millrace.commandLineFor(line.split(" ", 2)[0]).parseArgs(line.split(" "));
    }

    private static String hint(String line) {
        return ZooKeeperHint.of(Millrace.commandLineFor(line.split(" ", 2)[0]), words(line))
                .orElseThrow();
    }

    private static List<String> words(String line) {
        return FlagSpelling.withTwoDashes(Millrace.commandLineFor(line.split(" ", 2)[0]), List.of(line.split(" ")));
    }

    private static Stream<CommandLine> withDescendants(CommandLine command) {
        return Stream.concat(
                Stream.of(command),
                command.getSubcommands().values().stream().flatMap(UsageErrorsTest::withDescendants));
    }

    private static String path(CommandLine command) {
        return command.getCommandSpec().qualifiedName().replaceFirst("^millrace ", "");
    }
}
