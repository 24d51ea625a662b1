package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.remote.store.DirectoryStore;
import io.millrace.remote.store.ObjectStore;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryStoreTest extends ObjectStoreContract {
    @TempDir
    Path directory;

    @Override
    ObjectStore newStore() {
        return new DirectoryStore(directory.resolve("store"));
    }

    @Test
    void aMissingMountIsNotCreated() {
        var unmounted = new DirectoryStore(directory.resolve("mount/store"));

        assertThatThrownBy(unmounted::prepare).hasMessageContaining("mount does not exist");
        assertThatThrownBy(() -> unmounted.put("a", BYTES)).hasMessageContaining("does not exist");
        assertThatThrownBy(() -> unmounted.list("a/")).hasMessageContaining("does not exist");
        assertThat(directory.resolve("mount")).doesNotExist();
    }
}
