package io.millrace.system.kafka;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;

/** The table of APIs has a row for each that Kafka knows, with what a broker advertises. Only its notes are written. */
class ApiManualTest extends OneBrokerFixture {
    private static final Path MANUAL = Path.of("../../docs/kafka-protocol.md");
    private static final String HEADING = "| API | Key | Versions | Notes |\n|---|---|---|---|\n";
    private static final Pattern ROW = Pattern.compile("(?m)^\\| \\w+ \\| (\\d+) \\| [\\w-]+ \\|(.*)$");

    @Test
    void theManualListsEveryApiWithTheVersionsThatAreAdvertised() throws IOException {
        String manual = Files.readString(MANUAL);
        int start = manual.indexOf(HEADING) + HEADING.length();
        int end = manual.indexOf("\n\n", start);
        Map<Short, String> notes = ROW.matcher(manual.substring(start, end))
                .results()
                .collect(toMap(row -> Short.valueOf(row.group(1)), row -> row.group(2)));
        var advertised = wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                .apiKeys();
        String rows = Stream.of(ApiKeys.values())
                .map(api -> row(api, advertised.find(api.id)) + notes.getOrDefault(api.id, " |"))
                .collect(joining("\n"));

        String expected = manual.substring(0, start) + rows + manual.substring(end);
        if (Boolean.getBoolean("updateDocs")) {
            Files.writeString(MANUAL, expected);
        }
        assertThat(Files.readString(MANUAL))
                .as("regenerate it by running this test with -DupdateDocs")
                .isEqualTo(expected);
    }

    private static String row(ApiKeys api, ApiVersion range) {
        String versions = range == null ? "no" : range.minVersion() + "-" + range.maxVersion();
        return "| %s | %d | %s |".formatted(api.name, api.id, versions);
    }
}
