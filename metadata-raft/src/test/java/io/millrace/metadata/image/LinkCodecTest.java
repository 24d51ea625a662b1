package io.millrace.metadata.image;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** These bytes are in users' metadata logs, so every release must read them. */
class LinkCodecTest {
    private static final String STORED =
            "AXic42ATSprFGM8Vy8nIAAFCzPk5KVKmXNxcbMX5pUXJqQKt7kISXILFqcmlRZkllXoFRfkl+cn5OULMwcE+Uhz5RS"
                    + "mpRcV6WgpMGowKzBosRhxABbn5JakpVhysMDNtZjFaSplzCXGyQ0UEOWAMmL1SQpycMDEuKANoJrcBj5D4LEYRJSx6hXhmMXLCDQAAuKwb0g==";

    @Test
    void readsEveryKindOfChangeToALink() {
        var source = new SourceAccess(List.of(new Address("source", 9093)), Map.of("security.protocol", "SSL"));
        var link = new ClusterLink(
                1, "old", new LinkSettings(source, "orders.*", 2, true, false), 3, 4, Set.of("promoted"), Set.of(5L));

        assertThat(MetadataCodec.decode(ByteString.copyFrom(Base64.getDecoder().decode(STORED)))
                        .records())
                .containsExactly(
                        new LinkRecord.LinkChanged(link),
                        new LinkRecord.TopicLinked(new LinkedTopic(
                                new UUID(7, 8), 1, new UUID(9, 10), LinkedTopic.State.PROMOTING, 11, 12)),
                        new LinkRecord.TopicUnlinked(new UUID(7, 8)),
                        new LinkRecord.LinkRemoved(1));
        assertThat(link.toString()).contains("source:9093").doesNotContain("SSL");
    }
}
