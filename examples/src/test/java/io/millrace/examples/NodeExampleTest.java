package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.embedded.MillraceExtension;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("node")
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class NodeExampleTest {
    @RegisterExtension
    static final MillraceExtension MILLRACE = new MillraceExtension();

    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void endPrograms() {
        started.forEach(Process::destroyForcibly);
    }

    @Test
    void theGroupResumesWhereItsLastMemberStopped() throws Exception {
        assertThat(produce("words", "one", "two")).containsExactly("one -> words-0@0", "two -> words-0@1");
        assertThat(consume(2)).containsExactly("words-0@0: one", "words-0@1: two");

        produce("words", "three");
        assertThat(consume(1)).containsExactly("words-0@2: three");
    }

    @Test
    void aWorkerSettlesEachJobOnce() throws Exception {
        ShareGroupSetup.startAtEarliest(MILLRACE.bootstrapServers(), "squarers");
        produce("jobs", "2", "two");
        assertThat(linesOf(node("worker.js", "jobs", "squarers"), 2))
                .containsExactly("jobs-0@0: 2 squared is 4", "jobs-0@1: two is not a number");

        produce("jobs", "3");
        assertThat(linesOf(node("worker.js", "jobs", "squarers"), 1)).containsExactly("jobs-0@2: 3 squared is 9");
    }

    private List<String> produce(String... topicAndValues) throws Exception {
        Process producer = node("produce.js", topicAndValues);
        List<String> lines = producer.inputReader(UTF_8).lines().toList();
        assertThat(producer.waitFor()).isZero();
        return lines;
    }

    private List<String> consume(int count) throws Exception {
        return linesOf(node("consume.js", "words", "readers"), count);
    }

    /** Sends SIGTERM after this many lines, and returns all that were printed. */
    private static List<String> linesOf(Process consumer, int count) throws Exception {
        BufferedReader output = consumer.inputReader(UTF_8);
        var lines = new ArrayList<>(output.lines().limit(count).toList());
        consumer.toHandle().destroy();
        output.lines().forEach(lines::add);
        assertThat(consumer.waitFor()).isZero();
        return lines;
    }

    private Process node(String script, String... arguments) throws IOException {
        var command = new ArrayList<>(
                List.of("node", "node/" + script, MILLRACE.cluster().address(1)));
        command.addAll(List.of(arguments));
        Process process =
                new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        started.add(process);
        return process;
    }
}
