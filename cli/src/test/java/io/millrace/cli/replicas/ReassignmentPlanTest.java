package io.millrace.cli.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PlanFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReassignmentPlanTest {
    @TempDir
    Path directory;

    @Test
    void aPlanAsWindowsSavesItIsWrittenBackInKafkasForm() throws IOException {
        PlanFile file = file("""
                \uFEFF{'partitions': [\r
                  {'replicas': ['3', 1], 'partition': 10, 'topic': 't', 'note': {}},\r
                  {'topic': 't', 'partition': 2, 'replicas': [2], 'log_dirs': ['any']}]}""");

        assertThat(ReassignmentPlan.read(file).json().replace('"', '\''))
                .isEqualTo("{'version':1,'partitions':[{'topic':'t','partition':2,'replicas':[2],'log_dirs':['any']},"
                        + "{'topic':'t','partition':10,'replicas':[3,1],'log_dirs':['any','any']}]}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'partition':0,'replicas':[2]                      | names t-0 twice
            'partition':1,'replicas':[2,2]                    | t-1 has duplicate entries for broker 2
            'partition':1,'replicas':[]                       | t-1 is empty
            'partition':1,'replica':[2]                       | partitions[1] has no "replicas"
            'partition':1,'replicas':[1.5]                    | partitions[1].replicas[0] must be a whole number
            'partition':-1,'replicas':[1]                     | partitions[1].partition must be a whole number
            'partition':1,'replicas':'1,2'                    | wrong shape at line 1
            'partition':1,'replicas':[1],                     | not valid JSON at line 1
            'partition':1,'replicas':[1],'log_dirs':[]        | 1 replica(s) but 0 log_dirs
            'partition':1,'replicas':[1],'log_dirs':['disk']  | neither an absolute path nor "any"
            """)
    void oneInvalidEntryRefusesThePlanWithItsReason(String secondEntry, String reason) throws IOException {
        PlanFile file =
                file("{'partitions':[{'topic':'t','partition':0,'replicas':[1]},{'topic':'t'," + secondEntry + "}]}");

        assertThatThrownBy(() -> ReassignmentPlan.read(file))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(reason);
    }

    private PlanFile file(String json) throws IOException {
        return new PlanFile(Files.writeString(directory.resolve("plan.json"), json.replace('\'', '"')));
    }
}
