package io.millrace.node.startup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class ResourceStackTest {
    @Test
    void resourcesCloseOnceInReverseOrderEvenIfOneFails() {
        var closed = new ArrayList<String>();
        var resources = new ResourceStack();
        resources.add(() -> closed.add("first"));
        resources.add(() -> {
            throw new IOException("cannot close");
        });
        resources.add(() -> closed.add("last"));

        resources.close();
        resources.close();

        assertThat(closed).containsExactly("last", "first");
    }
}
