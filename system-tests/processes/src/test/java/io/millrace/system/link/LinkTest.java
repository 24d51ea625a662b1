package io.millrace.system.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** The whole move, in short. */
class LinkTest extends LinkFixture {
    @Test
    void aTopicIsCopiedWrittenThroughTheLinkAndPromoted() throws Exception {
        fill(name, "before");
        link();
        var producer = target.producer(Map.of());
        assertThat(LinkSide.send(producer, name, "forwarded")).isEqualTo(1);

        promote(target, promotion());

        assertThat(LinkSide.send(producer, name, "after")).isEqualTo(2);
        assertThat(target.read(name)).containsExactly("0=before", "1=forwarded", "2=after");
        assertThat(source.read(name)).containsExactly("0=before", "1=forwarded");
    }
}
