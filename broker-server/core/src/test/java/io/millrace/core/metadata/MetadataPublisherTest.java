package io.millrace.core.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MetadataPublisherTest {
    @Test
    void listenersApplyAnImageInOrderBeforeItIsPublishedAndWatchersAfter() {
        var metadata = new MetadataPublisher(1, "cluster", () -> true, failure -> {});
        var seen = new ArrayList<String>();
        metadata.watch(() -> seen.add("watcher sees " + metadata.image().controllerId()));
        metadata.addListener((image, change) -> seen.add("first gets " + image.controllerId()));
        metadata.addListener(
                (image, change) -> seen.add("second sees " + metadata.image().controllerId()));
        metadata.whenStarted(() -> seen.add("started"));

        var change = new MetadataChange(0, List.of(new MetadataRecord.ControllerElected(7, 1, 0)));
        metadata.onImage(ClusterImage.EMPTY.apply(change), change);

        assertThat(seen)
                .containsExactly("first gets 7", "second sees " + ClusterImage.EMPTY.controllerId(), "watcher sees 7");
        assertThat(metadata.hasStarted()).isFalse();
    }
}
