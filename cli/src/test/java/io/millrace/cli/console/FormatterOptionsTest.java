package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.common.CommandFailure;
import io.millrace.client.Header;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.TimestampType;
import io.millrace.client.serialization.Deserializer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class FormatterOptionsTest {
    private static final ConsumerRecord<byte[], byte[]> RECORD = new ConsumerRecord<>(
            "t",
            2,
            7,
            3,
            99,
            TimestampType.LOG_APPEND_TIME,
            new byte[] {0, 0, 1, 0},
            "é\\".getBytes(UTF_8),
            List.of(Header.of("a", "xy"), new Header("b", null)),
            4,
            3);

    public static final class Lengths implements Deserializer<Integer> {
        @Override
        public Integer deserialize(String topic, byte[] bytes) {
            return bytes.length;
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --property print.epoch=true --property print.timestamp=true --property print.partition=true | LogAppendTime:99/Partition:2/Epoch:3/é\\;
            --property print.offset=true --property print.value=false                                   | Offset:7;
            --property print.key=true --key-deserializer org.apache.kafka.common.serialization.IntegerDeserializer | 256/é\\;
            --property value.deserializer=LongDeserializer --value-deserializer BytesDeserializer       | \\xC3\\xA9\\x5C;
            --property print.headers=true --property headers.deserializer=ShortDeserializer --property null.literal=- | a:30841,b:-/é\\;
            --value-deserializer io.millrace.cli.console.FormatterOptionsTest$Lengths                         | 3;
            --formatter kafka.tools.DefaultMessageFormatter                                             | é\\;
            --formatter org.apache.kafka.tools.consumer.NoOpMessageFormatter                            | ''
            --formatter kafka.coordinator.group.GroupMetadataManager$OffsetsMessageFormatter            | ''
            """)
    void theOptionsShapeTheLine(String options, String line) {
        assertThat(new String(formatter(options).format(RECORD), UTF_8)).isEqualTo(line);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--formatter com.example.Mine",
                "--key-deserializer Nothing",
                "--key-deserializer java.lang.Object"
            })
    void anUnsupportedClassIsRefusedWithTheAlternatives(String options) {
        assertThatThrownBy(() -> formatter(options))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(options.split(" ", -1)[1] + "; choose");
    }

    private static MessageFormatter formatter(String options) {
        String words = options + " --property key.separator=/ --property line.separator=;";
        return CommandLine.populateCommand(new FormatterOptions(), words.split(" "))
                .formatter();
    }
}
