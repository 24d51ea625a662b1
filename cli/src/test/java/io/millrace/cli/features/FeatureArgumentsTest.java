package io.millrace.cli.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.common.CommandFailure;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FeatureArgumentsTest {
    private final List<String> warnings = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({
        ",,2,2,",
        "4.4,,2,2,",
        "4.4.1,,2,2,",
        "4.4-IV2,transaction.version=1,2,1,",
        ",kraft.version=1,2,2,",
        "4.4-IV1,,1,2,start at feature level 1",
        "3.9-IV0,,1,2,start at feature level 1",
        ",metadata.version=25,1,2,start at feature level 1",
        "4.0,transaction.version=1,1,2,transaction.version=1 has no effect",
        ",streams.version=1,2,2,streams.version=1 has no effect",
        ",share.version=1,2,2,share.version=1 has no effect",
        ",group.version=0,2,2,always on"
    })
    void formatTakesWhatKafkasTakes(String release, String feature, int level, int transactionVersion, String warning) {
        FinalizedFeatures features = format(release, feature);

        assertThat(features.level()).isEqualTo(level);
        assertThat(features.levelOf(KafkaFeature.TRANSACTION_VERSION)).isEqualTo(transactionVersion);
        if (warning == null) {
            assertThat(warnings).isEmpty();
        } else {
            assertThat(warnings).anyMatch(each -> each.contains(warning));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "9.9,,'Supported metadata.version are: 4.4-IV1, 4.4-IV2'",
        "4,,Unknown metadata.version",
        ",metadata.version=99,only supports versions 32-33",
        ",transaction.version=3,only supports versions 0-2",
        ",transactions=1,The features are: ",
        ",transaction.version,equals sign not found",
        ",transaction.version=one,unable to parse one",
        "4.4,metadata.version=33,not both"
    })
    void formatRefusesWhatDoesNotExist(String release, String feature, String reason) {
        assertThatThrownBy(() -> format(release, feature))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(reason);
    }

    private FinalizedFeatures format(String release, String feature) {
        return FeatureArguments.forNewCluster(
                release, Stream.ofNullable(feature).toList(), warnings::add);
    }
}
